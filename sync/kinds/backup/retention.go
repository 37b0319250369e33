package backup

import (
	"cmp"
	"regexp"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
)

var defaultRetention = Retention{KeepLast: 14, KeepDaily: 7, KeepWeekly: 4, KeepMonthly: 6}

var agePattern = regexp.MustCompile(`^(?:(\d{1,4})d)?(?:(\d{1,5})h)?(?:(\d{1,6})m)?(?:(\d{1,8})s)?$`)

func parseRetention(spec v1alpha1.BackupRetention) (Retention, field.ErrorList) {
	path := field.NewPath("spec", "retention")
	for _, count := range []struct {
		name  string
		value int32
	}{{"keepLast", spec.KeepLast}, {"keepDaily", spec.KeepDaily}, {"keepWeekly", spec.KeepWeekly}, {"keepMonthly", spec.KeepMonthly}} {
		if count.value < 0 {
			return Retention{}, field.ErrorList{field.Invalid(path.Child(count.name), count.value, "must be at least 1")}
		}
	}
	counts := Retention{KeepLast: int(spec.KeepLast), KeepDaily: int(spec.KeepDaily), KeepWeekly: int(spec.KeepWeekly), KeepMonthly: int(spec.KeepMonthly)}
	if spec.MaxAge == "" {
		return cmp.Or(counts, defaultRetention), nil
	}
	age, valid := ParseAge(spec.MaxAge)
	if !valid {
		return Retention{}, field.ErrorList{field.Invalid(path.Child("maxAge"), spec.MaxAge, "must be a time above zero, such as 30d or 36h")}
	}
	counts.MaxAge = age
	return counts, nil
}

// ParseAge reads a time above zero in days, hours, minutes and seconds, such as 1d12h.
func ParseAge(text string) (age time.Duration, valid bool) {
	if parts := agePattern.FindStringSubmatch(text); parts != nil {
		for i, unit := range []time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second} {
			count, _ := strconv.Atoi(parts[i+1]) // A unit that is left out counts as none.
			age += time.Duration(count) * unit
		}
	}
	return age, age > 0
}
