package backup

import (
	"cmp"
	"regexp"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
)

const defaultKeepLast = 14

// retention has zero for a limit that is not set.
type retention struct {
	keepLast int
	maxAge   time.Duration
}

var agePattern = regexp.MustCompile(`^(?:(\d{1,4})d)?(?:(\d{1,5})h)?(?:(\d{1,6})m)?(?:(\d{1,8})s)?$`)

func parseRetention(spec v1alpha1.BackupRetention) (retention, field.ErrorList) {
	path := field.NewPath("spec", "retention")
	if spec.KeepLast < 0 {
		return retention{}, field.ErrorList{field.Invalid(path.Child("keepLast"), spec.KeepLast, "must be at least 1")}
	}
	if spec.MaxAge == "" {
		return retention{keepLast: cmp.Or(int(spec.KeepLast), defaultKeepLast)}, nil
	}
	var age time.Duration
	if parts := agePattern.FindStringSubmatch(spec.MaxAge); parts != nil {
		for i, unit := range []time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second} {
			count, _ := strconv.Atoi(parts[i+1]) // A unit that is left out counts as none.
			age += time.Duration(count) * unit
		}
	}
	if age == 0 {
		return retention{}, field.ErrorList{field.Invalid(path.Child("maxAge"), spec.MaxAge, "must be a time above zero, such as 30d or 36h")}
	}
	return retention{int(spec.KeepLast), age}, nil
}
