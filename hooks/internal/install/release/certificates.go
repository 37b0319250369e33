package release

import (
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"k8s.io/client-go/util/cert"

	installcrds "github.com/davit-dev/davit/hooks/internal/install/crds"
)

const pemStart = "-----BEGIN CERTIFICATE-----"

// encodedPEMStart is how base64 spells the start of a certificate.
var encodedPEMStart = base64.StdEncoding.EncodeToString([]byte(pemStart))

// keptCertificate is an entry of a Secret that keeps its live certificate, although the release has rendered a new one.
type keptCertificate struct {
	rendered, live []*x509.Certificate
	// fallbacks are the live Secret's authority, and then the certificate itself, as PEM.
	fallbacks []string
}

// pairAuthorities keeps a certificate and its authority a pair. A chart often renders both anew. If the Secret keeps its
// certificate, then each caBundle or other copy of the new authority is replaced with one that vouches for the kept one.
// It changes the manifests in place, and returns the CRDs.
func (p *Plan) pairAuthorities(definitions []installcrds.Document) (paired []installcrds.Document, changed bool) {
	kept := p.keptCertificates()
	if len(kept) == 0 {
		return definitions, false
	}
	var inUse []string
	for _, o := range p.objects {
		if o.live != nil && o.groupKind() != secretKind {
			inUse = append(inUse, bundlesIn(o.live.Object)...)
		}
	}
	for _, o := range p.objects {
		known := inUse
		if o.live != nil {
			known = slices.Concat(bundlesIn(o.live.Object), inUse)
		}
		pair := func(bundle string) string { return authorityFor(bundle, kept, known) }
		switch data := dataOf(o.manifest); {
		case o.groupKind() != secretKind:
			replaceBundles(o.manifest.Object, pair)
		case data[authorityKey] != nil && (o.live == nil || !p.keepsEntry(o, authorityKey)):
			data[authorityKey] = replaceBundles(data[authorityKey], pair)
		}
	}
	paired = slices.Clone(definitions)
	for i, document := range definitions {
		if !strings.Contains(string(document.JSON), encodedPEMStart) {
			continue
		}
		if crd, err := unmarshal(document); err == nil {
			replaceBundles(crd.Object, func(bundle string) string { return authorityFor(bundle, kept, inUse) })
			paired[i].JSON, _ = json.Marshal(crd.Object) // What was decoded from JSON encodes again.
			changed = true
		}
	}
	return paired, changed
}

const authorityKey = "ca.crt"

func (p *Plan) keptCertificates() (kept []keptCertificate) {
	for _, o := range p.objects {
		if o.groupKind() != secretKind || o.live == nil {
			continue
		}
		live, rendered := dataOf(o.live), dataOf(o.manifest)
		for _, key := range o.differingEntries() {
			if !p.keepsEntry(o, key) {
				continue
			}
			was, now := bundlesIn(live[key]), bundlesIn(rendered[key])
			if len(was) > 0 && len(now) > 0 {
				kept = append(kept, keptCertificate{parse(now[0]), parse(was[0]), append(bundlesIn(live[authorityKey]), was...)})
			}
		}
	}
	return kept
}

// keepsEntry tells whether the run leaves an entry of a live Secret as it is, for whichever reason.
func (p *Plan) keepsEntry(o *object, key string) bool {
	if p.inherits(o) {
		return slices.Contains(p.keptEntries(o), key)
	}
	return o.action == installcrds.Leave || dataOf(p.toSend(o))[key] == nil
}

// authorityFor returns the bundle itself, unless it vouches only for the rendered version of a kept certificate.
func authorityFor(bundle string, kept []keptCertificate, known []string) string {
	for _, certificate := range kept {
		if !vouchesFor(bundle, certificate.rendered) || vouchesFor(bundle, certificate.live) {
			continue
		}
		for _, candidate := range slices.Concat(known, certificate.fallbacks) {
			if !vouchesFor(candidate, certificate.live) {
				continue
			}
			// An entry of a Secret can hold the key too, which must not be copied.
			if strings.Contains(candidate, "PRIVATE KEY") {
				text, _ := cert.EncodeCertificates(parse(candidate)...)
				return string(text)
			}
			return candidate
		}
	}
	return bundle
}

func vouchesFor(bundle string, chain []*x509.Certificate) bool {
	return slices.ContainsFunc(parse(bundle), func(authority *x509.Certificate) bool {
		return slices.ContainsFunc(chain, func(c *x509.Certificate) bool { return c.Equal(authority) || c.CheckSignatureFrom(authority) == nil })
	})
}

func parse(bundle string) []*x509.Certificate {
	certificates, _ := cert.ParseCertsPEM([]byte(bundle)) // A bundle that cannot be read vouches for nothing.
	return certificates
}

// bundlesIn returns the PEM certificates anywhere in a value.
func bundlesIn(value any) (bundles []string) {
	replaceBundles(value, func(bundle string) string {
		bundles = append(bundles, bundle)
		return bundle
	})
	return bundles
}

// replaceBundles passes each text that holds PEM certificates, plain or in base64, through a function.
func replaceBundles(value any, replace func(bundle string) string) any {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			value[key] = replaceBundles(value[key], replace)
		}
	case []any:
		for i := range value {
			value[i] = replaceBundles(value[i], replace)
		}
	case string:
		if strings.HasPrefix(value, pemStart) {
			return replace(value)
		}
		if !strings.HasPrefix(value, encodedPEMStart) {
			return value
		}
		if text, err := base64.StdEncoding.DecodeString(value); err == nil {
			if other := replace(string(text)); other != string(text) {
				return base64.StdEncoding.EncodeToString([]byte(other))
			}
		}
	}
	return value
}
