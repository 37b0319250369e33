package bootstrap

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/davit-dev/davit/hooks/internal/kube"
	"github.com/davit-dev/davit/sync/kinds/bootstrap"
	"github.com/davit-dev/davit/sync/task"
)

// Seed creates what Argo CD needs and is missing, and carries the spec into the
// values that are still davit's. It writes nothing once the operator has taken over.
func (c Cluster) Seed(ctx context.Context, in bootstrap.SeedInput) error {
	if err := checkAllKnownHosts(in); err != nil {
		return err
	}
	files, err := readMounted(in)
	if err != nil {
		return err
	}
	if err := files.requireAll(in); err != nil {
		return err
	}
	store := recordStore{c, in.Namespace, in.Owner}
	if over, err := store.operatorTookOver(ctx); over || err != nil {
		return err
	}
	earlier, err := store.read(ctx)
	if err != nil {
		return err
	}
	if earlier.InstallationID, err = c.installationID(ctx, in, earlier); err != nil {
		return err
	}
	var notCarried []string
	for _, s := range seeds(in, files, earlier) {
		left, err := c.ensure(ctx, in.Namespace, s, true)
		if err != nil {
			return err
		}
		notCarried = append(notCarried, left...)
	}
	live, err := c.readLive(ctx, in)
	if err != nil {
		return err
	}
	if live.redis == "" {
		return task.InvalidInput.Errorf("Secret %s is not managed by davit and has no entry %s: add a password there", bootstrap.RedisSecret, bootstrap.RedisPasswordKey)
	}
	if earlier.Redis == "" {
		if earlier.HelmRelease, err = c.helmRelease(ctx, in.Namespace); err != nil {
			return err
		}
	}
	return store.update(ctx, func(record *bootstrap.Record) {
		live.writeTo(record)
		record.HelmRelease = earlier.HelmRelease
		record.NotCarried, record.Repositories = notCarried, len(extrasOf(in).Repositories)
		record.Root.Exists = true
		// A recovery that was given up must not go on later, over an Argo CD that has run.
		record.Recovery.Started = false
	})
}

// installationID makes one only for a new Argo CD. One that has deployed anything would no longer know its own objects.
func (c Cluster) installationID(ctx context.Context, in bootstrap.SeedInput, earlier bootstrap.Record) (string, error) {
	if seededBefore := earlier.Redis != ""; seededBefore || earlier.Recovery != (bootstrap.Recovery{}) {
		return earlier.InstallationID, nil
	}
	if root, err := c.find(ctx, applications, in.Namespace, in.Root); root != nil || err != nil {
		return "", err
	}
	return in.Namespace + "-" + fingerprint(string(in.Owner)), nil
}

func (c Cluster) helmRelease(ctx context.Context, namespace string) (string, error) {
	params, err := kube.Find[corev1.ConfigMap](ctx, c.Client.Resource(configMaps).Namespace(namespace), bootstrap.ParamsConfigMap)
	if params == nil || err != nil {
		return "", kube.Error(err, "reading ConfigMap "+bootstrap.ParamsConfigMap)
	}
	return bootstrap.ChartRelease(params), nil
}

// liveSeeds is what sync may know of the seeds.
type liveSeeds struct {
	publicKey, redis, tls, installationID string
	setsInOtherNamespaces                 bool
}

func (l liveSeeds) writeTo(record *bootstrap.Record) {
	record.PublicKey, record.Redis = l.publicKey, cmp.Or(l.redis, record.Redis)
	record.TLS = l.tls
	record.InstallationID, record.SetsInOtherNamespaces = l.installationID, l.setsInOtherNamespaces
}

// readLive looks at the objects themselves, since a restore or a user may have replaced them.
func (c Cluster) readLive(ctx context.Context, in bootstrap.SeedInput) (liveSeeds, error) {
	var found liveSeeds
	var err error
	if found.installationID, err = c.findEntry(ctx, in.Namespace, bootstrap.SettingsConfigMap, installationIDEntry); err != nil {
		return found, err
	}
	namespaces, err := c.findEntry(ctx, in.Namespace, bootstrap.ParamsConfigMap, "applicationsetcontroller.namespaces")
	if err != nil {
		return found, err
	}
	found.setsInOtherNamespaces = namespaces != ""
	redis, err := c.findSecret(ctx, in.Namespace, bootstrap.RedisSecret)
	if err != nil {
		return found, err
	}
	if password := redis.Data[bootstrap.RedisPasswordKey]; len(password) > 0 {
		// The UID is a salt that only the Secret's readers know.
		found.redis = fingerprint(string(redis.UID) + string(password))
	}
	for _, name := range bootstrap.TLSSecrets {
		certificates, err := c.findSecret(ctx, in.Namespace, name)
		if err != nil {
			return found, err
		}
		if certificates.Name != "" {
			found.tls = fingerprint(fmt.Sprint(found.tls, certificates.UID, certificates.Data))
		}
	}
	if !in.DeployKey {
		return found, nil
	}
	key, err := c.findSecret(ctx, in.Namespace, bootstrap.DeployKeySecret)
	if err != nil || key.Name == "" {
		return found, err
	}
	if found.publicKey, err = publicKeyOf(key.Data[privateKeyEntry]); err != nil {
		err = task.InvalidInput.Errorf("correct %s in Secret %s, or delete the Secret to get a new key: %w", privateKeyEntry, key.Name, err)
	}
	return found, err
}

// findEntry returns "" for a ConfigMap that does not exist.
func (c Cluster) findEntry(ctx context.Context, namespace, name, key string) (string, error) {
	object, err := c.find(ctx, configMaps, namespace, name)
	if object == nil || err != nil {
		return "", err
	}
	value, _, _ := unstructured.NestedString(object.Object, "data", key)
	return value, nil
}

// findSecret returns an empty Secret for one that does not exist.
func (c Cluster) findSecret(ctx context.Context, namespace, name string) (*corev1.Secret, error) {
	object, err := c.find(ctx, secrets, namespace, name)
	if object == nil || err != nil {
		return &corev1.Secret{}, err
	}
	return kube.As[corev1.Secret](object)
}
