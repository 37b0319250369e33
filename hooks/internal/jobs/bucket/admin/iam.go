package admin

import (
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/minio/minio-go/v7"

	"github.com/davit-dev/davit/hooks/internal/s3"
)

// userPath lets an administrator limit davit's rights to its own users.
const userPath = "/davit/"

// iamKeys gives each key a user of its own, whose name is the key's ID. So a key's rights
// never change, and the limit of two keys for each user is never in the way.
type iamKeys struct {
	client Client
	holder Holder
	onAWS  bool
	// account is the start of the account's ARNs, once a user has shown it.
	account string
}

// seaweedFS knows that server by its lack of accounts: it shows none, or one of zeros.
func (i *iamKeys) seaweedFS() bool {
	return strings.Trim(strings.TrimPrefix(i.account, "arn:aws:iam::"), "0") == ""
}

type iamUser struct{ UserName, Arn string }

// call fills result, unless that is nil. Its error names the right that the action takes.
func (i *iamKeys) call(ctx context.Context, action string, form url.Values, result any) error {
	form.Set("Action", action)
	form.Set("Version", "2010-05-08")
	answer, err := i.client.send(ctx, request{
		service: "iam", method: http.MethodPost, path: "/",
		header: map[string]string{"Content-Type": "application/x-www-form-urlencoded; charset=utf-8"}, body: []byte(form.Encode()),
	})
	if err == nil {
		err = readIAM(answer, action, result)
	}
	return s3.Error(err, "calling iam:"+action)
}

func readIAM(answer answer, action string, result any) error {
	// A refusal of the signature can have S3's form, with the code at the top.
	var envelope struct {
		XMLName       xml.Name
		Code, Message string
		Error         struct{ Code, Message string }
	}
	_ = xml.Unmarshal(answer.body, &envelope) // What is no XML leaves it empty.
	code := cmp.Or(envelope.Error.Code, envelope.Code)
	refusal := minio.ErrorResponse{StatusCode: answer.status, Code: code, Message: cmp.Or(envelope.Error.Message, envelope.Message, http.StatusText(answer.status))}
	switch {
	case answer.ok() && result == nil:
		return nil
	case answer.ok() && envelope.XMLName.Local == action+"Response":
		return xml.Unmarshal(answer.body, result)
	case answer.busy(), answer.status == http.StatusForbidden && code != "":
		return refusal
	case envelope.XMLName.Local != "ErrorResponse" && code != "NoSuchEntity", unknownAction[code]:
		return fmt.Errorf("%w (it answers %d %s)", ErrNoAPI, answer.status, code)
	}
	return refusal
}

// unknownAction holds the codes with which servers refuse an action that they do not have.
var unknownAction = map[string]bool{
	"NotImplemented": true, "MethodNotAllowed": true, "InvalidAction": true, "InvalidParameterValue": true, "MissingParameter": true,
}

func (i *iamKeys) List(ctx context.Context) ([]string, error) {
	var ids []string
	for form := (url.Values{"PathPrefix": {userPath}}); ; {
		var page struct {
			Users       []iamUser `xml:"ListUsersResult>Users>member"`
			IsTruncated bool      `xml:"ListUsersResult>IsTruncated"`
			Marker      string    `xml:"ListUsersResult>Marker"`
		}
		if err := i.call(ctx, "ListUsers", form, &page); err != nil {
			return nil, err
		}
		for _, user := range page.Users {
			if i.holder.owns(user.UserName) {
				i.learnAccount(user)
				ids = append(ids, user.UserName)
			}
		}
		if !page.IsTruncated || page.Marker == "" {
			return ids, nil
		}
		form.Set("Marker", page.Marker)
	}
}

func (i *iamKeys) learnAccount(user iamUser) { i.account, _, _ = strings.Cut(user.Arn, ":user/") }

// policyARN is that of the policy with the user's name.
func (i *iamKeys) policyARN(user string) string {
	if i.seaweedFS() {
		return "arn:aws:iam:::policy/" + user
	}
	return i.account + ":policy/" + user
}

func (i *iamKeys) Issue(ctx context.Context, grant Grant) (Key, error) {
	name := i.holder.userName()
	var created struct {
		User iamUser `xml:"CreateUserResult>User"`
	}
	if err := i.call(ctx, "CreateUser", url.Values{"UserName": {name}, "Path": {userPath}}, &created); err != nil {
		return Key{}, err
	}
	i.learnAccount(created.User)
	if err := i.allow(ctx, name, grant); err != nil {
		return Key{}, err
	}
	var issued struct {
		AccessKey string `xml:"CreateAccessKeyResult>AccessKey>AccessKeyId"`
		SecretKey string `xml:"CreateAccessKeyResult>AccessKey>SecretAccessKey"`
	}
	err := i.call(ctx, "CreateAccessKey", url.Values{"UserName": {name}}, &issued)
	return Key{ID: name, AccessKey: issued.AccessKey, SecretKey: issued.SecretKey}, err
}

// allow prefers a managed policy: SeaweedFS widens an inline one, so that a key which may write
// objects may also make the bucket public. Ceph has inline policies only.
func (i *iamKeys) allow(ctx context.Context, user string, grant Grant) error {
	rights := grant.policy(i.holder.Bucket)
	if i.onAWS {
		rights = grant.awsPolicy(i.holder.Bucket)
	} else if i.seaweedFS() {
		rights = grant.seaweedPolicy(i.holder.Bucket)
	}
	document, err := rights.document()
	if err != nil {
		return err
	}
	err = i.call(ctx, "CreatePolicy", url.Values{"PolicyName": {user}, "PolicyDocument": {document}}, nil)
	switch {
	case errors.Is(err, ErrNoAPI):
		return i.call(ctx, "PutUserPolicy", url.Values{"UserName": {user}, "PolicyName": {user}, "PolicyDocument": {document}}, nil)
	case err != nil:
		return err
	}
	return i.call(ctx, "AttachUserPolicy", url.Values{"UserName": {user}, "PolicyArn": {i.policyARN(user)}}, nil)
}

// Revoke deletes the keys first, and the user last, since only the user shows that something is left.
func (i *iamKeys) Revoke(ctx context.Context, user string) error {
	keysErr := i.deleteKeys(ctx, user)
	// Even if a key stays, it has no rights once its policy is gone.
	switch err := i.deleteUser(ctx, user); {
	case err == nil:
		return nil
	case keysErr == nil:
		return fmt.Errorf("user %s: %w: %w", user, ErrRemains, err)
	}
	return fmt.Errorf("user %s: %w", user, keysErr)
}

func (i *iamKeys) deleteKeys(ctx context.Context, user string) error {
	var listed struct {
		Keys []string `xml:"ListAccessKeysResult>AccessKeyMetadata>member>AccessKeyId"`
	}
	failed := []error{ignoreGone(i.call(ctx, "ListAccessKeys", url.Values{"UserName": {user}}, &listed))}
	for _, key := range listed.Keys {
		failed = append(failed, ignoreGone(i.call(ctx, "DeleteAccessKey", url.Values{"UserName": {user}, "AccessKeyId": {key}}, nil)))
	}
	return errors.Join(failed...)
}

func (i *iamKeys) deleteUser(ctx context.Context, user string) error {
	// The user has one of the two kinds of policy at most. Servers refuse the calls for the
	// other in many ways, so a refusal matters only if the user then cannot be deleted.
	detached := errors.Join(
		ignoreGone(i.call(ctx, "DetachUserPolicy", url.Values{"UserName": {user}, "PolicyArn": {i.policyARN(user)}}, nil)),
		ignoreGone(i.call(ctx, "DeleteUserPolicy", url.Values{"UserName": {user}, "PolicyName": {user}}, nil)),
	)
	// Without its user, no later run would find the policy.
	if err := ignoreGone(i.call(ctx, "DeletePolicy", url.Values{"PolicyArn": {i.policyARN(user)}}, nil)); err != nil && !errors.Is(err, ErrNoAPI) {
		return errors.Join(err, detached)
	}
	if err := ignoreGone(i.call(ctx, "DeleteUser", url.Values{"UserName": {user}}, nil)); err != nil {
		return errors.Join(err, detached)
	}
	return nil
}

func ignoreGone(err error) error {
	if s3.Code(err) == "NoSuchEntity" {
		return nil
	}
	return err
}
