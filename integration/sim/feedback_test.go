package sim

import (
	"context"
	"fmt"

	"topicsync/gitsource/forge"
	"topicsync/reconcile"
)

// feedback shares one notebook, since a controller with an empty one is not idle: it plans each pull request.
func (c *controller) feedback() *reconcile.Feedback {
	return &reconcile.Feedback{
		Statuses: forgeClient{c}, Commits: true, Plans: true, Notebook: &c.forge.notebook,
		Render: func(r reconcile.Report) string { return fmt.Sprint(r.Summary) }, Hide: func(text string) string { return text },
	}
}

type notebook []byte

func (n *notebook) Load() []byte { return *n }

func (n *notebook) Save(data []byte) error {
	*n = data
	return nil
}

func (f forgeClient) GetStatus(_ context.Context, commit, name string) (forge.Status, error) {
	err := f.request("get status")
	return f.forge.statuses[[2]string{commit, name}], err
}

func (f forgeClient) SetStatus(_ context.Context, commit string, status forge.Status) error {
	if err := f.request("set status"); err != nil {
		return err
	}
	if f.forge.statuses == nil {
		f.forge.statuses = map[[2]string]forge.Status{}
	}
	f.forge.statuses[[2]string{commit, status.Name}] = status
	return f.answer(fmt.Sprint("set status ", status))
}
