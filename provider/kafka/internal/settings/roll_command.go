package settings

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"topicsync/provider/kafka/internal/wire"
)

// rollInput is what the roll command reads on stdin.
type rollInput struct {
	Version   int    `json:"version"`
	Cluster   string `json:"cluster"`
	ClusterID string `json:"clusterId"`
	Broker    struct {
		ID   int32  `json:"id"`
		Host string `json:"host"`
		Port int    `json:"port"`
		Rack string `json:"rack"`
	} `json:"broker"`
	Settings map[string]string `json:"settings"`
}

// commandGrace is how long a command that was told to stop, or what it left running, may hold its output open.
const commandGrace = 2 * time.Second

// command runs the operator's command for one broker. What it prints goes to
// the log alone: an error is recorded in Git, and the output could hold anything.
func (r *roll) command(ctx context.Context, b wire.Broker) error {
	input := rollInput{Version: 1, Cluster: r.clusterName, ClusterID: r.clusterID, Settings: wire.SettingsOf(r.settings)}
	host, port, _ := net.SplitHostPort(b.Address)
	input.Broker.ID, input.Broker.Host, input.Broker.Rack = b.ID, host, b.Rack
	input.Broker.Port, _ = strconv.Atoi(port)
	text, err := json.Marshal(input)
	if err != nil {
		return err
	}

	ctx, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	var output tail
	cmd := exec.CommandContext(ctx, r.Command[0], r.Command[1:]...) //nolint:gosec // the operator's own, never from Git
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(append(text, '\n')), &output, &output
	cmd.WaitDelay = commandGrace
	stopWithChildren(cmd)
	err = cmd.Run()
	if printed := strings.TrimSpace(string(output)); printed != "" {
		r.w.Log.Info("the roll command printed", "broker", b.ID, "output", printed)
	}
	switch {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return fmt.Errorf("the command did not finish within %s", r.Timeout)
	}
	return fmt.Errorf("the command failed (%w), and anything that it printed is in the log", err)
}

// tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	const kept = 8 << 10
	*t = append(*t, p...)
	*t = (*t)[max(0, len(*t)-kept):]
	return len(p), nil
}
