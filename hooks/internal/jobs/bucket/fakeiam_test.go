package bucket

import (
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// fakeIAM adds the IAM API to a fake. As AWS does, it lists users in pages, refuses
// to delete what is still in use, and does not know a new key at once.
type fakeIAM struct {
	users map[string]*fakeUser
	// policies holds the managed ones by ARN. It is nil for Ceph, which has none.
	policies map[string]string
	issued   int
	// refuse holds, for an action, the code with which it is refused.
	refuse map[string]string
}

type fakeUser struct {
	key, inline, attached string
	known                 bool
	// quarantined users have a policy of AWS's own, which davit does not detach.
	quarantined bool
}

const fakeAccount = "arn:aws:iam::123456789012"

var signingKey = regexp.MustCompile(`Credential=([^/]+)/`)

func addIAM(f *fake) *fakeIAM {
	iam := &fakeIAM{users: map[string]*fakeUser{}, policies: map[string]string{}}
	f.quirk = func(_ string, w http.ResponseWriter, r *http.Request) bool {
		refusal := ""
		if key := signingKey.FindStringSubmatch(r.Header.Get("Authorization"))[1]; !strings.HasPrefix(key, "access") && !iam.accepts(key) {
			refusal = "InvalidAccessKeyId"
		} else if r.URL.Path == "/" && r.Method == http.MethodGet {
			// Buckets are listed only without the secret key.
			refusal = "SignatureDoesNotMatch"
		}
		if refusal != "" {
			w.WriteHeader(http.StatusForbidden)
			fmt.Fprintf(w, "<Error><Code>%s</Code></Error>", refusal)
			return true
		}
		if r.URL.Path != "/" {
			return false
		}
		action := r.FormValue("Action")
		result, code := "", iam.refuse[action]
		if code == "" {
			result, code = iam.act(action, r)
		}
		if code == "" {
			fmt.Fprintf(w, "<%sResponse><%[1]sResult>%s</%[1]sResult></%[1]sResponse>", action, result)
			return true
		}
		w.WriteHeader(map[string]int{"NoSuchEntity": 404, "DeleteConflict": 409, "AccessDenied": 403, "MethodNotAllowed": 405, "Throttling": 400}[code])
		fmt.Fprintf(w, "<ErrorResponse><Error><Code>%s</Code><Message>refused</Message></Error></ErrorResponse>", code)
		return true
	}
	return iam
}

func (i *fakeIAM) accepts(key string) bool {
	for _, user := range i.users {
		if user.key == key {
			known := user.known
			user.known = true
			return known
		}
	}
	return false
}

// keys returns the access keys that exist.
func (i *fakeIAM) keys() []string {
	var keys []string
	for _, user := range i.users {
		if user.key != "" {
			keys = append(keys, user.key)
		}
	}
	slices.Sort(keys)
	return keys
}

func (i *fakeIAM) act(action string, r *http.Request) (result, code string) {
	name, arn := r.FormValue("UserName"), r.FormValue("PolicyArn")
	describe := func(name string) string {
		return fmt.Sprintf("<UserName>%s</UserName><Arn>%s:user/davit/%[1]s</Arn>", name, fakeAccount)
	}
	user := i.users[name]
	switch {
	case action == "ListUsers":
		for _, name := range slices.Sorted(maps.Keys(i.users)) {
			if name > r.FormValue("Marker") {
				return "<Users><member>" + describe(name) + "</member></Users><IsTruncated>true</IsTruncated><Marker>" + name + "</Marker>", ""
			}
		}
	case action == "CreateUser":
		i.users[name] = &fakeUser{}
		return "<User>" + describe(name) + "</User>", ""
	case i.policies == nil && (action == "CreatePolicy" || action == "DeletePolicy"):
		return "", "MethodNotAllowed"
	case action == "CreatePolicy":
		i.policies[fakeAccount+":policy/"+r.FormValue("PolicyName")] = r.FormValue("PolicyDocument")
	case arn != "" && i.policies[arn] == "", name != "" && user == nil:
		return "", "NoSuchEntity"
	case action == "DeletePolicy":
		delete(i.policies, arn)
	default:
		return i.actOnUser(action, name, r)
	}
	return "", ""
}

func (i *fakeIAM) actOnUser(action, name string, r *http.Request) (result, code string) {
	switch user := i.users[name]; action {
	case "AttachUserPolicy":
		user.attached = r.FormValue("PolicyArn")
	case "DetachUserPolicy":
		user.attached = ""
	case "PutUserPolicy", "DeleteUserPolicy":
		user.inline = r.FormValue("PolicyDocument")
	case "CreateAccessKey":
		i.issued++
		user.key = fmt.Sprint("key", i.issued)
		return "<AccessKey><AccessKeyId>" + user.key + "</AccessKeyId><SecretAccessKey>canary</SecretAccessKey></AccessKey>", ""
	case "ListAccessKeys":
		if user.key != "" {
			return "<AccessKeyMetadata><member><AccessKeyId>" + user.key + "</AccessKeyId></member></AccessKeyMetadata>", ""
		}
	case "DeleteAccessKey":
		user.key = ""
	case "DeleteUser":
		if user.key+user.inline+user.attached != "" || user.quarantined {
			return "", "DeleteConflict"
		}
		delete(i.users, name)
	}
	return "", ""
}
