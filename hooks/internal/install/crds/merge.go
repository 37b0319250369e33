package crds

import (
	"bytes"
	"context"
	"crypto/x509"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/hooks/internal/managed"
	"github.com/davit-dev/davit/sync/api/v1alpha1"
)

// desired returns what the CRD should become. live is nil if there is none.
func (in Installer) desired(
	ctx context.Context, live, wanted *apiextensionsv1.CustomResourceDefinition, source definition,
) (*apiextensionsv1.CustomResourceDefinition, error) {
	crd := &apiextensionsv1.CustomResourceDefinition{TypeMeta: wanted.TypeMeta, ObjectMeta: metav1.ObjectMeta{Name: wanted.Name}}
	if live != nil {
		crd = live.DeepCopy()
	}
	if live != nil && OriginOf(live) == v1alpha1.CRDForeign {
		dropBookkeeping(&crd.ObjectMeta)
		us := metav1.ManagedFieldsEntry{Manager: kube.FieldManager, Operation: metav1.ManagedFieldsOperationUpdate, APIVersion: crd.APIVersion}
		if err := managed.TakeOver(crd, us); err != nil {
			return nil, err
		}
	}
	if !source.keep {
		overwrite(crd, wanted)
	}
	if source.templated {
		markForHelm(&crd.ObjectMeta, in.Helm)
	}
	if err := dropDeadUsers(ctx, in.Client, crd.Annotations, in.User); err != nil {
		return nil, err
	}
	key, value := markOf(in.User)
	metav1.SetMetaDataAnnotation(&crd.ObjectMeta, key, value)
	return crd, nil
}

// overwrite gives crd the spec, labels and annotations of wanted, and davit's marks. What others have set stays.
func overwrite(crd, wanted *apiextensionsv1.CustomResourceDefinition) {
	ours := managed.By(crd, kube.FieldManager)
	theirs := func(path ...any) bool { return !ours.Has(fieldpath.MakePathOrDie(path...)) }

	keepConversion(crd, wanted, theirs)
	if names := &wanted.Spec.Names; names.ShortNames == nil && theirs("spec", "names", "shortNames") {
		names.ShortNames = crd.Spec.Names.ShortNames
	}
	if names := &wanted.Spec.Names; names.Categories == nil && theirs("spec", "names", "categories") {
		names.Categories = crd.Spec.Names.Categories
	}
	apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(wanted)
	crd.Spec = wanted.Spec

	// A source that was exported from a cluster carries that cluster's bookkeeping.
	dropBookkeeping(&wanted.ObjectMeta)
	maps.DeleteFunc(wanted.Annotations, func(key, _ string) bool { return strings.HasPrefix(key, usedByPrefix) })
	maps.DeleteFunc(crd.Labels, func(key, _ string) bool { return !theirs("metadata", "labels", key) })
	maps.DeleteFunc(crd.Annotations, func(key, _ string) bool {
		return !theirs("metadata", "annotations", key) && !strings.HasPrefix(key, usedByPrefix)
	})
	for key, value := range wanted.Annotations {
		metav1.SetMetaDataAnnotation(&crd.ObjectMeta, key, value)
	}
	for key, value := range wanted.Labels {
		metav1.SetMetaDataLabel(&crd.ObjectMeta, key, value)
	}
	metav1.SetMetaDataLabel(&crd.ObjectMeta, CreatedLabel, "true")
	delete(crd.Annotations, placeholderAnnotation)
}

// dropBookkeeping removes what other tools note on the objects that they manage.
func dropBookkeeping(meta *metav1.ObjectMeta) {
	delete(meta.Annotations, corev1.LastAppliedConfigAnnotation)
	for _, key := range trackingKeys {
		delete(meta.Labels, key)
		delete(meta.Annotations, key)
	}
}

// keepConversion copies into wanted what operators and certificate injectors set once they run.
func keepConversion(live, wanted *apiextensionsv1.CustomResourceDefinition, theirs func(path ...any) bool) {
	was, now := webhookOf(live), webhookOf(wanted)
	// Generators write a line feed as a stand-in, and with that the API server does not serve the CRD.
	if now != nil && !isCertificate(now.CABundle) {
		now.CABundle = nil
	}
	if was == nil {
		return
	}
	if now == nil {
		if theirs("spec", "conversion", "strategy") {
			wanted.Spec.Conversion = live.Spec.Conversion
		}
		return
	}
	injected := func(path ...any) bool {
		return theirs(append([]any{"spec", "conversion", "webhook", "clientConfig"}, path...)...)
	}
	wasInjected := injected("caBundle") && len(bytes.TrimSpace(was.CABundle)) > 0
	if wasInjected || now.CABundle == nil && isCertificate(was.CABundle) {
		now.CABundle = was.CABundle
	}
	if was.Service == nil || now.Service == nil {
		return
	}
	if now.Service.Path == nil && injected("service", "path") {
		now.Service.Path = was.Service.Path
	}
	if now.Service.Port == nil && injected("service", "port") {
		now.Service.Port = was.Service.Port
	}
}

func webhookOf(crd *apiextensionsv1.CustomResourceDefinition) *apiextensionsv1.WebhookClientConfig {
	if conversion := crd.Spec.Conversion; conversion != nil && conversion.Webhook != nil {
		return conversion.Webhook.ClientConfig
	}
	return nil
}

func isCertificate(bundle []byte) bool { return x509.NewCertPool().AppendCertsFromPEM(bundle) }

// differs tells whether a CRD serves other versions or schemas than its source. Conversion is set at run time, and does not count.
func differs(live, wanted *apiextensionsv1.CustomResourceDefinition) bool {
	return live.Spec.Scope != wanted.Spec.Scope || live.Spec.Names.Kind != wanted.Spec.Names.Kind ||
		!equality.Semantic.DeepEqual(live.Spec.Versions, wanted.Spec.Versions)
}
