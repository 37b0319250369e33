package admin

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Grant is what a key may do in its holder's bucket.
type Grant struct {
	Write  bool
	Prefix string
}

type policy struct {
	Version   string
	Statement []statement
}

type statement struct {
	Sid       string `json:",omitempty"`
	Effect    string
	Principal string `json:",omitempty"`
	Action    []string
	Resource  []string  `json:",omitempty"`
	Condition condition `json:",omitempty"`
}

// document is the policy in ASCII, since AWS refuses characters beyond Latin-1 that are not escaped.
func (p policy) document() (string, error) {
	text, err := json.Marshal(p)
	var ascii strings.Builder
	for _, unit := range utf16.Encode([]rune(string(text))) {
		if unit < utf8.RuneSelf {
			ascii.WriteRune(rune(unit))
		} else {
			fmt.Fprintf(&ascii, `\u%04x`, unit)
		}
	}
	return ascii.String(), err
}

// condition holds values by operator and key.
type condition map[string]map[string][]string

const arnPrefix = "arn:aws:s3:::"

func allow(resource string, actions ...string) statement {
	return statement{Effect: "Allow", Action: actions, Resource: []string{arnPrefix + resource}}
}

func deny(resource string, actions ...string) statement {
	denial := allow(resource, actions...)
	denial.Effect = "Deny"
	return denial
}

func (g Grant) objects(bucket string) string { return bucket + "/" + g.Prefix + "*" }

// policy allows nothing that changes the bucket itself.
func (g Grant) policy(bucket string) policy {
	listing := allow(bucket, "s3:ListBucket", "s3:ListBucketVersions")
	if g.Prefix != "" {
		listing.Condition = condition{"StringLike": {"s3:prefix": {g.Prefix + "*"}}}
	}
	statements := []statement{
		allow(bucket, "s3:GetBucketLocation", "s3:GetBucketVersioning", "s3:GetBucketObjectLockConfiguration"),
		listing,
		// That is an object and its versions, with their tags, attributes and locks. An older server refuses some of the full names.
		allow(g.objects(bucket), "s3:GetObject*"),
		// MinIO takes s3:DeleteObject to allow the first, unless it is denied.
		deny(bucket+"/*", "s3:DeleteObjectVersion", "s3:BypassGovernanceRetention"),
	}
	if g.Write {
		statements = append(statements, allow(g.objects(bucket), "s3:PutObject", "s3:DeleteObject", "s3:PutObjectTagging",
			"s3:DeleteObjectTagging", "s3:PutObjectRetention", "s3:AbortMultipartUpload", "s3:ListMultipartUploadParts"))
	}
	// This list cannot be limited to a prefix.
	if g.Write && g.Prefix == "" {
		statements = append(statements, allow(bucket, "s3:ListBucketMultipartUploads"))
	}
	return policy{Version: "2012-10-17", Statement: statements}
}

// minioPolicy denies the admin API in so many words. Without that, MinIO lets a key
// create another one, with all the rights of its account.
func (g Grant) minioPolicy(bucket string) policy {
	p := g.policy(bucket)
	p.Statement = append(p.Statement, statement{Effect: "Deny", Action: []string{"admin:*"}})
	return p
}

// awsPolicy adds whatever KMS key encrypts the bucket, but only for S3's use on these objects.
func (g Grant) awsPolicy(bucket string) policy {
	kms := statement{Effect: "Allow", Action: []string{"kms:Decrypt"}, Resource: []string{"*"}, Condition: condition{"StringLike": {
		"kms:ViaService": {"s3.*.amazonaws.com"},
		// With a bucket key, S3 names the bucket in place of the object.
		"kms:EncryptionContext:aws:s3:arn": {arnPrefix + bucket, arnPrefix + g.objects(bucket)},
	}}}
	if g.Write {
		kms.Action = append(kms.Action, "kms:GenerateDataKey")
	}
	p := g.policy(bucket)
	p.Statement = append(p.Statement, kms)
	return p
}

// seaweedPolicy makes up for the ways in which SeaweedFS checks requests otherwise than AWS.
func (g Grant) seaweedPolicy(bucket string) policy {
	p, objects := g.policy(bucket), g.objects(bucket)
	// It takes the prefix of a listing for an object.
	p.Statement = append(p.Statement, allow(objects, "s3:ListBucket", "s3:ListBucketVersions"))
	if !g.Write {
		return p
	}
	// It has its own names for the steps of an upload in parts.
	p.Statement = append(p.Statement, allow(objects, "s3:CreateMultipartUpload", "s3:UploadPart", "s3:CompleteMultipartUpload"))
	// Before 4.32, it checks a batch of deletions against the bucket, and not against each object.
	if g.Prefix == "" {
		p.Statement = append(p.Statement, allow(bucket, "s3:DeleteObject"))
	}
	return p
}
