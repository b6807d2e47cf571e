package testenv

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// Webhook is a mutating admission webhook for creates and updates.
type Webhook struct {
	// Resource may name a subresource, as in "widgets/status".
	Resource schema.GroupResource
	// Labels, if any, restricts the webhook to objects that carry them.
	Labels map[string]string
	// Handler answers each request.
	Handler admission.HandlerFunc
}

const probeName = "testenv-webhook-probe"

// The server loads a webhook configuration some time after storing it. The
// probe is part of the same configuration, so its refusal shows that all are live.
func withProbe(hooks []Webhook) []Webhook {
	return append(slices.Clone(hooks), Webhook{
		Resource: corev1.Resource("configmaps"),
		Labels:   map[string]string{probeName: "true"},
		Handler:  func(context.Context, admission.Request) admission.Response { return admission.Denied(probeName) },
	})
}

func hookName(i int) string { return fmt.Sprintf("hook%d.testenv.opsgen.test", i) }

func installOptions(hooks []Webhook) envtest.WebhookInstallOptions {
	if len(hooks) == 0 {
		return envtest.WebhookInstallOptions{}
	}
	config := &admissionv1.MutatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: "testenv"}}
	for i, h := range withProbe(hooks) {
		config.Webhooks = append(config.Webhooks, admissionv1.MutatingWebhook{
			Name: hookName(i),
			// envtest turns this reference into a loopback URL.
			ClientConfig:   admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Path: new(hookName(i))}},
			ObjectSelector: &metav1.LabelSelector{MatchLabels: h.Labels},
			Rules: []admissionv1.RuleWithOperations{{
				Operations: []admissionv1.OperationType{admissionv1.Create, admissionv1.Update},
				Rule:       admissionv1.Rule{APIGroups: []string{h.Resource.Group}, APIVersions: []string{"*"}, Resources: []string{h.Resource.Resource}},
			}},
			SideEffects:             new(admissionv1.SideEffectClassNone),
			AdmissionReviewVersions: []string{"v1"},
		})
	}
	return envtest.WebhookInstallOptions{MutatingWebhooks: []*admissionv1.MutatingWebhookConfiguration{config}}
}

func (e *Env) serveWebhooks(hooks []Webhook) error {
	if len(hooks) == 0 {
		return nil
	}
	local := e.env.WebhookInstallOptions
	server := webhook.NewServer(webhook.Options{Host: local.LocalServingHost, Port: local.LocalServingPort, CertDir: local.LocalServingCertDir})
	for i, h := range withProbe(hooks) {
		server.Register("/"+hookName(i), &admission.Webhook{Handler: h.Handler})
	}
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- server.Start(ctx) }()
	e.stopWebhooks = func() error {
		cancel()
		return <-done
	}

	c, err := client.New(e.Config(), client.Options{})
	if err != nil {
		return err
	}
	var last error
	err = wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		probe := metav1.ObjectMeta{Namespace: "default", Name: "probe", Labels: map[string]string{probeName: "true"}}
		last = c.Create(ctx, &corev1.ConfigMap{ObjectMeta: probe}, client.DryRunAll)
		return last != nil && strings.Contains(last.Error(), probeName), nil
	})
	if err != nil {
		return fmt.Errorf("wait for the webhooks: %w", errors.Join(err, last))
	}
	return nil
}
