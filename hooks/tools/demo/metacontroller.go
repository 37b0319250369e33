package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/davit-dev/davit/sync/api/v1alpha1"
	"github.com/davit-dev/davit/sync/composite"
	"github.com/davit-dev/davit/sync/kinds"
	"github.com/davit-dev/davit/sync/synctest"
)

// maxSyncs is more than any kind's stages need.
const maxSyncs = 40

// apply does for the sample's resource of a kind what Metacontroller would, until it is Ready.
func (c *cluster) apply(ctx context.Context, kind string) error {
	w := synctest.New(fatal{}, kinds.Find(kind), c.parents[kind])
	w.Parent.SetUID(uuid.NewUUID())
	c.api.Add(w.Parent)
	c.lastExit = nil
	var answer synctest.Answer
	for range maxSyncs {
		w.Now = time.Now()
		if err := c.relate(ctx, w); err != nil {
			return err
		}
		answer = synctest.Answer{}
		if err := c.post(ctx, w, "sync", &answer); err != nil {
			return err
		}
		w.Observe(answer)
		if answer.Reason() == v1alpha1.ReasonReady {
			say(fmt.Sprintf("%s %s is Ready: %s", kind, w.Parent.GetName(), answer.Message()))
			return nil
		}
		if err := c.runChildren(ctx, w); err != nil {
			return err
		}
	}
	return errors.Join(fmt.Errorf("%s is not Ready, but %s: %s", kind, answer.Reason(), answer.Message()), c.lastExit)
}

// relate finds the objects that the customize hook asks for by name. The others are Jobs of CronJobs, which never fire here.
func (c *cluster) relate(ctx context.Context, w *synctest.World) error {
	var customization composite.Customization
	if w.Controller.HasRelated {
		if err := c.post(ctx, w, "customize", &customization); err != nil {
			return err
		}
	}
	w.Related = nil
	for _, rule := range customization.Rules {
		for _, object := range c.api.All(rule.Resource) {
			named := len(rule.Names) == 0 || slices.Contains(rule.Names, object.GetName())
			if named && rule.LabelSelector == nil && cmp.Or(rule.Namespace, object.GetNamespace()) == object.GetNamespace() {
				w.Related = append(w.Related, object)
			}
		}
	}
	return nil
}

func (c *cluster) runChildren(ctx context.Context, w *synctest.World) error {
	w.RollOut()
	for _, report := range synctest.OfKind(w.Children, "ConfigMap") {
		c.api.Add(report)
	}
	for _, child := range w.Unfinished() {
		job := synctest.As[batchv1.Job](w.T, child)
		// This one follows Argo CD's first sync in the background, and no Argo CD runs here.
		if job.Labels["davit.dev/task"] == "follow" {
			continue
		}
		say("Job: davit " + strings.Join(job.Spec.Template.Spec.Containers[0].Args, " "))
		var code int32
		err := c.runJob(ctx, job)
		if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			code, c.lastExit = int32(exit.ExitCode()), err
		} else if err != nil {
			return err
		}
		w.Finish(child, code)
	}
	return nil
}

func (c *cluster) post(ctx context.Context, w *synctest.World, hook string, answer any) error {
	url := c.hooksURL + kinds.Route(w.Controller, hook)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(w.Request()))
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(response.Body) // the status is the error
		return fmt.Errorf("%s: %s: %s", url, response.Status, text)
	}
	return json.NewDecoder(response.Body).Decode(answer)
}
