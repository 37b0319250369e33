// Package server serves the hooks over HTTP. It holds no credentials for the
// cluster or a cloud, and logs no request body.
package server

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"runtime/debug"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/gin-gonic/gin"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/guard"
	"github.com/davit-dev/davit/sync/kinds"
	"github.com/davit-dev/davit/sync/pod"
)

// Config is what a handler needs.
type Config struct {
	Controllers []*composite.Controller
	Settings    *pod.Settings
	Log         *slog.Logger
	Now         func() time.Time
	// Token, if set, gives the bearer token that the hooks demand.
	Token func() (string, error)
}

// Handler serves the hooks, the health routes and the metrics.
type Handler struct {
	http.Handler
	config    Config
	metrics   *metrics
	bodies    *bodies
	computing chan struct{}
	draining  atomic.Bool
}

// answer is a hook's reply in pieces, and its outcome for the metrics.
type answer struct {
	pieces  [][]byte
	outcome string
}

// refusal is an error with the status to send.
type refusal struct {
	status int
	text   string
}

func (r *refusal) Error() string { return r.text }

func init() { gin.SetMode(gin.ReleaseMode) }

// NewHandler makes the routes of every controller.
func NewHandler(config Config) *Handler {
	engine := gin.New()
	h := &Handler{Handler: engine, config: config, metrics: newMetrics(), bodies: newBodies(), computing: make(chan struct{}, maxComputing)}
	engine.HandleMethodNotAllowed = true
	engine.RedirectTrailingSlash = false
	engine.NoRoute(func(c *gin.Context) {
		refuse(c, &refusal{http.StatusNotFound, "no such route: hooks are at /hooks/<plural>/{sync,finalize,customize}"})
	})
	engine.NoMethod(func(c *gin.Context) {
		refuse(c, &refusal{http.StatusMethodNotAllowed, "hooks take POST, all other routes GET"})
	})
	engine.GET("/healthz", func(c *gin.Context) { c.String(http.StatusOK, "ok\n") })
	engine.GET("/readyz", func(c *gin.Context) {
		if h.draining.Load() {
			c.String(http.StatusServiceUnavailable, "shutting down\n")
			return
		}
		c.String(http.StatusOK, "ok\n")
	})
	engine.GET("/metrics", gin.WrapH(h.metrics.handler()))

	for _, controller := range config.Controllers {
		var trim trimmer
		if controller.Parent.Cluster {
			trim = func(body io.Reader, buffer []byte) ([]byte, error) {
				return controller.Trim(body, config.Settings, buffer)
			}
		}
		route := func(name string, call func([]byte) (answer, error)) {
			h.route(engine, kinds.Route(controller, name), hook{controller.Parent.Kind, name, trim, call})
		}
		route("sync", func(body []byte) (answer, error) {
			return encode(controller.Sync(body, config.Settings, config.Now()))
		})
		route("finalize", func(body []byte) (answer, error) {
			response, err := controller.Finalize(body, config.Settings, config.Now())
			if err == nil && response.Finalized {
				// The parent goes now, and its last status with it.
				last := cmp.Or(meta.FindStatusCondition(response.Status.Common().Conditions, v1alpha1.ConditionReady), &metav1.Condition{})
				config.Log.Info("finalized", "kind", controller.Parent.Kind, "namespace", response.Parent.Namespace, "name", response.Parent.Name, "message", last.Message)
			}
			return encode(response, err)
		})
		route("customize", func(body []byte) (answer, error) {
			rules, err := controller.Customize(body, config.Settings)
			if err != nil {
				return answer{}, err
			}
			text, err := json.Marshal(rules)
			return answer{[][]byte{text}, outcomeAnswered}, err
		})
	}
	h.route(engine, guard.Route, hook{kind: "Guard", name: "sync", call: func([]byte) (answer, error) {
		text, err := json.Marshal(guard.Sync())
		return answer{[][]byte{text}, outcomeAnswered}, err
	}})
	return h
}

// hook is one route that Metacontroller calls.
type hook struct {
	kind, name string
	trim       trimmer
	call       func(body []byte) (answer, error)
}

func (h *Handler) route(engine *gin.Engine, path string, hook hook) {
	h.metrics.declare(hook.kind, hook.name)
	engine.POST(path, func(c *gin.Context) { h.serve(c, hook) })
}

func encode(response *composite.Response, err error) (answer, error) {
	if err != nil {
		return answer{}, err
	}
	outcome := outcomeReconciling
	switch conditions := response.Status.Common().Conditions; {
	case response.Finalized:
		outcome = outcomeFinalized
	case meta.IsStatusConditionTrue(conditions, v1alpha1.ConditionReady):
		outcome = outcomeReady
	case meta.IsStatusConditionTrue(conditions, v1alpha1.ConditionStalled):
		outcome = outcomeStalled
	}
	pieces, err := response.Wire()
	return answer{pieces, outcome}, err
}

func (h *Handler) serve(c *gin.Context, hook hook) {
	start := time.Now()
	outcome, err := h.respond(c, hook)
	level, detail := slog.LevelDebug, slog.Attr{}
	if bad, ok := errors.AsType[*composite.RequestError](err); ok {
		// Its text can quote the body, so it goes to the caller alone.
		outcome, level = outcomeRefused, slog.LevelWarn
		refuse(c, &refusal{http.StatusBadRequest, bad.Error()})
	} else if refused, ok := errors.AsType[*refusal](err); ok {
		outcome, level, detail = outcomeRefused, slog.LevelWarn, slog.String("reason", refused.text)
		refuse(c, refused)
	} else if err != nil {
		outcome, level, detail = outcomeError, slog.LevelError, slog.Any("error", err)
		refuse(c, &refusal{http.StatusInternalServerError, "davit failed on this request, and no child was changed; the log of davit-hooks says why"})
	}
	took := time.Since(start)
	h.metrics.record(hook.kind, hook.name, outcome, took)
	h.config.Log.LogAttrs(c.Request.Context(), level, "hook", slog.String("kind", hook.kind), slog.String("hook", hook.name),
		slog.String("outcome", outcome), slog.Int("status", c.Writer.Status()), slog.Duration("took", took), detail)
}

func (h *Handler) respond(c *gin.Context, hook hook) (outcome string, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	if h.draining.Load() {
		// Metacontroller then finds another replica before this one stops listening.
		c.Header("Connection", "close")
	}
	if err := authorize(c.Request, h.config.Token); err != nil {
		return "", err
	}
	err = h.bodies.use(c.Request, hook.trim, func(body []byte) error {
		reply, err := h.compute(hook.call, body)
		if err == nil {
			outcome = reply.outcome
			send(c, reply)
		}
		return err
	})
	return outcome, err
}

func send(c *gin.Context, reply answer) {
	size := 0
	for _, piece := range reply.pieces {
		size += len(piece)
	}
	c.Header("Content-Type", "application/json")
	c.Header("Content-Length", strconv.Itoa(size))
	for _, piece := range reply.pieces {
		if _, err := c.Writer.Write(piece); err != nil {
			break // the caller is gone, and will ask again
		}
	}
}

// compute lets few calls run at once. They wait for nothing, so more would only take more memory.
func (h *Handler) compute(call func([]byte) (answer, error), body []byte) (answer, error) {
	h.computing <- struct{}{}
	defer func() { <-h.computing }()
	return call(body)
}

// refuse sends a reason. Metacontroller puts it into an event on the parent.
func refuse(c *gin.Context, r *refusal) {
	switch r.status {
	case http.StatusTooManyRequests:
		c.Header("Retry-After", "2")
	case http.StatusUnauthorized:
		c.Header("WWW-Authenticate", "Bearer")
	}
	c.PureJSON(r.status, struct {
		Error string `json:"error"`
	}{r.text})
}
