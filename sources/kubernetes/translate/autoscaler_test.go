package translate_test

import (
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// autoscaler builds one with a condition that is False.
func autoscaler(target string, failing autoscalingv2.HorizontalPodAutoscalerConditionType, reason, message string) *autoscalingv2.HorizontalPodAutoscaler {
	h := &autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: named(target)}
	h.Spec.ScaleTargetRef = autoscalingv2.CrossVersionObjectReference{Kind: "Deployment", Name: target}
	h.Status.Conditions = []autoscalingv2.HorizontalPodAutoscalerCondition{{Type: failing, Status: corev1.ConditionFalse, Reason: reason, Message: message}}
	return h
}

func scaling(target string) *autoscalingv2.HorizontalPodAutoscaler {
	return autoscaler(target, autoscalingv2.ScalingLimited, "DesiredWithinRange", "")
}

func blind(target, why string) *autoscalingv2.HorizontalPodAutoscaler {
	return autoscaler(target, autoscalingv2.ScalingActive, "FailedGetResourceMetric", why)
}

func autoscalerStories() []story {
	const apiDown = "unable to fetch metrics from resource metrics API: the server is currently unable to handle the request (get pods.metrics.k8s.io)"
	const apiBlind = "failed-resource horizontalpodautoscaler/api FailedGetResourceMetric late"
	scaledObject := func(conditions string) *unstructured.Unstructured {
		return custom("keda.sh/v1alpha1", "ScaledObject", "api", `{'status':{'conditions':[{'type':'Active','status':'False'},`+conditions+`]}}`)
	}
	const noQueue = `{'type':'Ready','status':'False','reason':'TriggerError','message':'no such queue'}`
	ofKEDA := blind("api", "unable to get external metric")
	ofKEDA.OwnerReferences = ownedBy("ScaledObject", "api")
	ofKEDA.OwnerReferences[0].APIVersion = "keda.sh/v1alpha1"
	return []story{
		{name: "a scaler is paused with a stale failure", steps: []objects{{custom("keda.sh/v1alpha1", "ScaledObject", "api",
			`{'metadata':{'annotations':{'autoscaling.keda.sh/paused-replicas':'0'}},'status':{'conditions':[{'type':'Ready','status':'False'}]}}`)}}},
		{name: "KEDA has no work", steps: []objects{{scaledObject(`{'type':'Ready','status':'True'},{'type':'Fallback','status':'False'}`)}}},
		{name: "KEDA is paused", steps: []objects{{scaledObject(noQueue + `,{'type':'Paused','status':'True'}`)}}},
		{
			name:  "KEDA falls back",
			steps: []objects{{scaledObject(`{'type':'Ready','status':'True'},{'type':'Fallback','status':'True','reason':'FallbackExists'}`)}},
			want:  []string{"failed-resource scaledobject.keda.sh/api FallbackExists late"},
		},
		{
			name: "KEDA cannot read its trigger", steps: []objects{app("api"), {scaledObject(noQueue), ofKEDA}},
			want: []string{"failed-resource scaledobject.keda.sh/api TriggerError late", apiBlind + " symptom"}, says: []string{"no such queue"},
		},
		{
			name: "an autoscaler's target is gone", steps: []objects{app("api"), {autoscaler("web", autoscalingv2.AbleToScale, "FailedGetScale", `"web" not found`)}},
			want: []string{"failed-resource horizontalpodautoscaler/web FailedGetScale late"},
		},
		{name: "an autoscaler has no metrics", steps: []objects{app("api"), {blind("api", "missing request for memory")}}, want: []string{apiBlind}},
		{name: "an autoscaler is briefly without metrics", steps: []objects{app("api"), {blind("api", "no metrics returned")}, nil, nil, {scaling("api")}}},
		{name: "an autoscaler's target is at zero", steps: []objects{{autoscaler("api", autoscalingv2.ScalingActive, "ScalingDisabled", "")}}},
		{
			name: "the metrics API is down", steps: []objects{slices.Concat(app("api"), app("cart")), {blind("api", apiDown), blind("cart", apiDown)}},
			want: []string{apiBlind, "failed-resource horizontalpodautoscaler/cart FailedGetResourceMetric late"},
		},
		{
			name:  "pods that crash have no metrics",
			steps: []objects{pair(), append(pair(crashed(3, 1, "Error")), blind("api", "no metrics returned"))},
			want:  []string{"failed-rollout deployment/api CrashLoopBackOff soon"},
		},
	}
}
