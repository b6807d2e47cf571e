package operator

import (
	"context"
	"errors"
	"fmt"
	"net/rpc"
	"os"
	"os/exec"
	"time"
)

// Process is a running operator.
type Process struct {
	cmd    *exec.Cmd
	client *rpc.Client
}

// Start runs this program again as an operator, and returns once its caches
// have filled. The caller must call [Process.Stop].
func Start(ctx context.Context, cfg Config) (*Process, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, self)
	cmd.Env, cmd.Stderr = append(os.Environ(), asOperator+"=1"), os.Stderr
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &Process{cmd, rpc.NewClient(pipes{out, in})}
	if _, err := call[none](p, "Start", cfg); err != nil {
		return nil, errors.Join(err, p.Stop())
	}
	return p, nil
}

// Stop ends the process. A second call does nothing.
func (p *Process) Stop() error {
	if p.cmd.ProcessState != nil {
		return nil
	}
	return errors.Join(p.client.Close(), p.cmd.Wait())
}

// Delays slow an operator down as a real cluster would.
type Delays struct {
	Lag  time.Duration // of its watches
	Work time.Duration // spent outside the cluster in each reconcile
}

// Slow applies d from now on.
func (p *Process) Slow(d Delays) error {
	_, err := call[none](p, "Slow", d)
	return err
}

// Resync delivers every reconciled object again, unchanged.
func (p *Process) Resync() error {
	_, err := call[none](p, "Resync", none{})
	return err
}

// Activity says when the operator was last busy.
func (p *Process) Activity() (Activity, error) { return call[Activity](p, "Activity", none{}) }

// TakeTally returns the counts since the last call, so that each is returned once.
func (p *Process) TakeTally() (Tally, error) { return call[Tally](p, "TakeTally", none{}) }

// LastWriteTo says when the operator last changed or deleted an object of this name.
func (p *Process) LastWriteTo(name string) (time.Time, error) {
	return call[time.Time](p, "LastWriteTo", name)
}

func call[Reply any](p *Process, method string, argument any) (Reply, error) {
	var reply Reply
	if err := p.client.Call(serviceName+"."+method, argument, &reply); err != nil {
		return reply, fmt.Errorf("call %s in the operator's process: %w", method, err)
	}
	return reply, nil
}
