package kubelab

import (
	"path/filepath"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// KubeconfigWithToken writes a kubeconfig that presents token to the lab, and returns its path.
func (l *Lab) KubeconfigWithToken(t testing.TB, token string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "kubeconfig")
	check(t, clientcmd.WriteToFile(clientcmdapi.Config{
		CurrentContext: Context,
		Contexts:       map[string]*clientcmdapi.Context{Context: {Cluster: Context, AuthInfo: Context}},
		Clusters:       map[string]*clientcmdapi.Cluster{Context: {Server: l.Config.Host, CertificateAuthorityData: l.Config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{Context: {Token: token}},
	}, path))
	return path
}

// KubeconfigFor makes an account that may do only what rules allow, and returns
// the path of its kubeconfig. The account lives in the default namespace.
func (l *Lab) KubeconfigFor(t testing.TB, account string, rules ...rbacv1.PolicyRule) string {
	t.Helper()
	accounts := l.Client.CoreV1().ServiceAccounts(metav1.NamespaceDefault)
	_, err := accounts.Create(t.Context(), &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: account}}, metav1.CreateOptions{})
	check(t, err)
	l.Grant(t, account, rules...)
	request, err := accounts.CreateToken(t.Context(), account, &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	check(t, err)
	return l.KubeconfigWithToken(t, request.Status.Token)
}

// Grant adds to what an account of [Lab.KubeconfigFor] may do, in every namespace.
func (l *Lab) Grant(t testing.TB, account string, rules ...rbacv1.PolicyRule) {
	t.Helper()
	role, err := l.Client.RbacV1().ClusterRoles().Create(t.Context(), &rbacv1.ClusterRole{
		ObjectMeta: metav1.ObjectMeta{GenerateName: account + "-"}, Rules: rules,
	}, metav1.CreateOptions{})
	check(t, err)
	_, err = l.Client.RbacV1().ClusterRoleBindings().Create(t.Context(), &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: role.Name},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: role.Name},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: metav1.NamespaceDefault, Name: account}},
	}, metav1.CreateOptions{})
	check(t, err)
}

// Read is the rule to list and watch some resources of an API group.
func Read(group string, resources ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{Verbs: []string{"list", "watch"}, APIGroups: []string{group}, Resources: resources}
}
