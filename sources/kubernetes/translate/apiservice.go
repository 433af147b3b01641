package translate

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

type apiServiceObject struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Service struct {
			Namespace string `json:"namespace"`
			Name      string `json:"name"`
		} `json:"service"`
	} `json:"spec"`
}

func apiServiceKind() *Kind {
	return &Kind{
		Name: "APIService", APIVersion: "apiregistration.k8s.io/v1", Resource: "apiservices", ClusterWide: true,
		fields: under("spec.service", "namespace", "name"),
		reader: readerOf[apiServiceObject]{record: func(o *apiServiceObject) record {
			m, service := readMeta(&o.ObjectMeta), o.Spec.Service
			if service.Name == "" || m.ignored || m.deleting {
				return nil
			}
			return &router{write: m.write, routes: []route{{
				service: ref{kindService, service.Namespace, service.Name}, need: needAPI, name: "APIService " + o.Name,
			}}}
		}},
	}
}
