package admin

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

func TestAPolicyIsSentInASCII(t *testing.T) {
	sent := Grant{Prefix: "報告/ü😀"}.policy("harbor")
	text, err := sent.document()
	require.NoError(t, err)
	assert.Regexp(t, `^[ -~]+$`, text)
	var read policy
	require.NoError(t, json.Unmarshal([]byte(text), &read))
	assert.Equal(t, sent, read)
}

func TestKeysOnAWSMayUseTheKMSKeyOnlyForTheirObjects(t *testing.T) {
	for write, actions := range map[bool]string{false: `["kms:Decrypt"]`, true: `["kms:Decrypt","kms:GenerateDataKey"]`} {
		text, err := Grant{Write: write, Prefix: "a/"}.awsPolicy("harbor").document()
		require.NoError(t, err)
		assert.JSONEq(t, `{"Effect":"Allow","Action":`+actions+`,"Resource":["*"],"Condition":{"StringLike":{
			"kms:ViaService":["s3.*.amazonaws.com"],"kms:EncryptionContext:aws:s3:arn":["arn:aws:s3:::harbor","arn:aws:s3:::harbor/a/*"]}}}`,
			gjson.Get(text, "Statement|@reverse|0").Raw)
	}
}

func TestChinaAndGovCloudAreRefusedBeforeAnyRequest(t *testing.T) {
	// With no credentials and no transport, a request would panic.
	for _, client := range []Client{
		{Endpoint: "https://s3.cn-north-1.amazonaws.com.cn"},
		{Endpoint: "https://s3-fips.us-gov-west-1.amazonaws.com"},
		{Endpoint: "https://s3.amazonaws.com", Region: "us-gov-east-1"},
	} {
		_, _, err := Discover(t.Context(), client, true, Holder{})
		require.ErrorIs(t, err, ErrNoAPI)
	}
}
