package bucket

import (
	"context"
	"log/slog"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	plan "github.com/davit-dev/davit/sync/kinds/bucket"
	"github.com/davit-dev/davit/sync/task"
)

func everySetting() v1alpha1.BucketSettings {
	return v1alpha1.BucketSettings{
		Versioning:      new(true),
		ObjectLock:      &v1alpha1.BucketObjectLock{Mode: "Governance", Days: 3},
		Lifecycle:       []v1alpha1.BucketLifecycleRule{{Prefix: "tmp/", ExpireDays: 7}, {ExpireOldVersionsDays: 30}},
		AnonymousAccess: v1alpha1.AnonymousDownload,
		Tags:            map[string]v1alpha1.BucketTagValue{"team": "a b", "empty": ""},
	}
}

func clearedSettings() v1alpha1.BucketSettings {
	return v1alpha1.BucketSettings{
		Versioning: new(false), Lifecycle: []v1alpha1.BucketLifecycleRule{}, Policy: new(""), Tags: map[string]v1alpha1.BucketTagValue{},
	}
}

func TestOnlyWhatDiffersIsWritten(t *testing.T) {
	f := startFake(t)
	writes := func(settings v1alpha1.BucketSettings) []string {
		f.writes = nil
		require.NoError(t, ensure(t, plan.Input{Owner: owner, Settings: settings}))
		return f.writes
	}
	assert.Equal(t, []string{"PUT bucket", "PUT tagging", "PUT versioning", "PUT object-lock", "PUT lifecycle", "PUT policy", "PUT tagging"},
		writes(everySetting()))
	assert.Empty(t, writes(everySetting()))
	assert.Empty(t, writes(v1alpha1.BucketSettings{}), "absent settings are left alone")

	changed := everySetting()
	changed.Lifecycle[0].ExpireDays++
	assert.Equal(t, []string{"PUT lifecycle"}, writes(changed))

	assert.Equal(t, []string{"PUT versioning", "DELETE lifecycle", "DELETE policy", "PUT tagging"}, writes(clearedSettings()))
	assert.Equal(t, tagged(owner), f.settings["tagging"])
	assert.Empty(t, writes(clearedSettings()))
}

func TestTagsCannotClaimABucket(t *testing.T) {
	f := startFake(t)
	f.exists = true
	settings := v1alpha1.BucketSettings{Tags: map[string]v1alpha1.BucketTagValue{ownerTag: owner}}
	require.NoError(t, ensure(t, plan.Input{Owner: owner, Settings: settings}))
	assert.Empty(t, f.writes)
}

func TestMissingFeatureIsNamed(t *testing.T) {
	for part, want := range map[string]string{
		"versioning": "versioning", "object-lock": "objectLock", "lifecycle": "lifecycle",
		"policy": "anonymousAccess", "tagging": "tags",
	} {
		t.Run(part, func(t *testing.T) {
			f := startFake(t)
			f.refuse = refusing(http.StatusNotImplemented, "NotImplemented", "GET "+part, "PUT "+part)
			require.NoError(t, ensure(t, plan.Input{Settings: clearedSettings()}), "there is nothing to clear")
			requireUnsupported(t, want, ensure(t, plan.Input{Settings: everySetting()}))
			assert.Len(t, f.writes, 5, "the bucket and the four other settings")
		})
		t.Run(part+" accepted and ignored", func(t *testing.T) {
			startFake(t).refuse = refusing(http.StatusOK, "", "PUT "+part)
			requireUnsupported(t, want, ensure(t, plan.Input{Settings: everySetting()}))
		})
	}
}

func TestRefusedSetting(t *testing.T) {
	f := startFake(t)
	f.refuse = refusing(http.StatusForbidden, "AccessDenied", "PUT policy")
	err := ensure(t, plan.Input{Settings: everySetting()})
	requireFailure(t, task.AccessDenied, err)
	require.ErrorContains(t, err, "s3:PutBucketPolicy")
	require.ErrorContains(t, err, "Block Public Access")

	f.refuse = refusing(http.StatusBadRequest, "MalformedPolicy", "PUT policy")
	err = ensure(t, plan.Input{Settings: v1alpha1.BucketSettings{Policy: new("{}")}})
	requireFailure(t, task.InvalidInput, err)
	require.ErrorContains(t, err, "spec.policy")
}

func TestEncryptionAndCORSFollowTheRuleOfAllSettings(t *testing.T) {
	f := startFake(t)
	f.exists = true
	writes := func(settings v1alpha1.BucketSettings) []string {
		f.writes = nil
		require.NoError(t, ensure(t, plan.Input{Settings: settings}))
		return f.writes
	}
	settings := v1alpha1.BucketSettings{
		Encryption: &v1alpha1.BucketEncryption{Algorithm: "aws:kms", KMSKeyID: "first"},
		CORS:       []v1alpha1.BucketCORSRule{{AllowedOrigins: []string{"*"}, AllowedMethods: []string{"GET", "PUT"}}},
	}
	assert.Equal(t, []string{"PUT encryption", "PUT cors"}, writes(settings))
	settings.CORS[0].AllowedMethods = []string{"PUT", "GET"}
	assert.Empty(t, writes(settings))
	assert.Empty(t, writes(v1alpha1.BucketSettings{}))
	settings.Encryption.KMSKeyID, settings.CORS[0].MaxAgeSeconds = "second", 5
	assert.Equal(t, []string{"PUT encryption", "PUT cors"}, writes(settings))

	cleared := v1alpha1.BucketSettings{Encryption: &v1alpha1.BucketEncryption{}, CORS: []v1alpha1.BucketCORSRule{}, Quota: new("")}
	assert.Equal(t, []string{"DELETE encryption", "DELETE cors"}, writes(cleared))
	assert.Empty(t, writes(cleared))
	requireUnsupported(t, "quota", ensure(t, plan.Input{Settings: v1alpha1.BucketSettings{Quota: new("1Gi")}}))
	requireFailure(t, task.InvalidInput, ensure(t, plan.Input{Settings: v1alpha1.BucketSettings{Quota: new("50GB")}}))
}

func TestSameAddresses(t *testing.T) {
	policy := func(addresses string) string { return `{"Condition":{"IpAddress":{"aws:SourceIp":` + addresses + `}}}` }
	assert.True(t, samePolicy(policy(`"192.0.2.7"`), policy(`["192.0.2.7/32"]`)))
	assert.True(t, samePolicy(policy(`["192.0.2.7/24","2001:DB8::1/64"]`), policy(`["2001:db8::/64","192.0.2.0/24"]`)))
	assert.False(t, samePolicy(policy(`"192.0.2.7"`), policy(`"192.0.2.7/24"`)))
}

func TestSamePolicy(t *testing.T) {
	const policy = `{"Statement":[{"Effect":"Allow","Principal":"*","Action":["b","a"],"Resource":"r","Condition":{"Bool":{"k":true}}}]}`
	for other, same := range map[string]bool{
		`{"ID":"","Statement":{"Sid":"","Action":["a","b"],"Effect":"Allow","Principal":{"AWS":["*"]},"Resource":["r"],"Condition":{"Bool":{"k":["true"]}}}}`: true,
		`{"Statement":[{"Effect":"Deny","Principal":"*","Action":["b","a"],"Resource":"r","Condition":{"Bool":{"k":true}}}]}`:                                 false,
		`{"Statement":[{"Effect":"Allow","Principal":"*","Action":["b"],"Resource":"r","Condition":{"Bool":{"k":true}}}]}`:                                    false,
		`{"Statement":[{"Effect":"Allow","Principal":"*","Action":["b","a"],"Resource":"r"}]}`:                                                                false,
		``: false,
	} {
		assert.Equal(t, same, samePolicy(policy, other), other)
	}
}

func TestAWSMayShowASettingLate(t *testing.T) {
	// Opening a bucket sends nothing, and this setting needs no server.
	late := setting{
		name:  "lifecycle",
		holds: func(context.Context) (bool, error) { return false, nil },
		write: func(context.Context) error { return nil },
	}
	apply := func(endpoint string) error {
		point(t, endpoint, "harbor", "access", "secret")
		b, err := open(plan.Input{}, slog.New(slog.DiscardHandler))
		require.NoError(t, err)
		return b.apply(t.Context(), late)
	}
	require.NoError(t, apply("https://s3.eu-west-1.amazonaws.com"))
	requireUnsupported(t, "lifecycle", apply("http://localhost:9000"))
}
