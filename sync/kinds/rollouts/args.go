package rollouts

import (
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
)

// commandLine is the controller's arguments, and the ports that they make it listen on.
type commandLine struct {
	args             []string
	healthz, metrics int32
}

// parseCommandLine puts spec.extraCommandArgs after davit's own arguments. It drops
// none but a plain repeat of ours, and refuses those that contradict the spec.
func parseCommandLine(spec *v1alpha1.RolloutManagerSpec, clusterWide bool) (commandLine, field.ErrorList) {
	command := commandLine{healthz: 8080, metrics: 8090}
	if !clusterWide {
		command.args = append(command.args, "--namespaced")
	}
	if spec.HA.Enabled {
		command.args = append(command.args, "--leader-elect=true")
	}

	var errs field.ErrorList
	path := field.NewPath("spec", "extraCommandArgs")
	for i := 0; i < len(spec.ExtraCommandArgs); {
		flag := readFlag(spec.ExtraCommandArgs[i:])
		repeat, problem := false, ""
		switch flag.name {
		case "--namespaced":
			if repeat = flag.is(!clusterWide); !repeat {
				problem = "the kind decides the scope: use a RolloutManager for one namespace, a ClusterRolloutManager for all"
			}
		case "--namespace", "-n":
			problem = "the kind of this resource decides which namespaces the controller watches; remove it"
		case "--leader-elect":
			if repeat = spec.HA.Enabled; repeat && !flag.is(true) {
				problem = "two replicas need leader election; remove it, or set ha.enabled to false"
			}
		case "--healthzPort":
			command.healthz, problem = flag.port()
		case "--metricsPort", "--metricsport":
			command.metrics, problem = flag.port()
		}
		if problem != "" {
			errs = append(errs, field.Invalid(path.Index(i), strings.Join(flag.words, " "), problem))
		}
		if !repeat {
			command.args = append(command.args, flag.words...)
		}
		i += len(flag.words)
	}
	if len(errs) == 0 && command.healthz == command.metrics {
		errs = append(errs, field.Invalid(path, command.metrics, "--healthzPort and --metricsPort must differ"))
	}
	return command, errs
}

// flag is one argument, with the word after it if that is its value.
type flag struct {
	name, value string
	words       []string
}

func readFlag(args []string) flag {
	name, value, joined := strings.Cut(args[0], "=")
	switch {
	case joined:
		return flag{name, value, args[:1]}
	case strings.HasPrefix(name, "-") && len(args) > 1 && !strings.HasPrefix(args[1], "-"):
		return flag{name, args[1], args[:2]}
	}
	return flag{name, "true", args[:1]}
}

func (f flag) is(want bool) bool {
	value, err := strconv.ParseBool(f.value)
	return err == nil && value == want
}

func (f flag) port() (port int32, problem string) {
	// Base 0, as the controller reads it.
	number, err := strconv.ParseUint(f.value, 0, 16)
	if err != nil || number == 0 {
		return 0, "must be a port from 1 to 65535"
	}
	return int32(number), ""
}
