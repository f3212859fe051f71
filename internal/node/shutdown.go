package node

import (
	"context"
	"errors"
	"os"

	"redoubt/internal/admin"
)

// shutdown is a request to exit, and where to say why not.
type shutdown struct {
	admin.ShutdownRequest
	refused chan error
}

func (n *node) requestShutdown(request admin.ShutdownRequest) error {
	refused := make(chan error, 1)
	n.shutdowns <- shutdown{request, refused}
	return <-refused
}

// supervise runs the engine until it fails, or until a shutdown has made the data safe.
func (n *node) supervise(ctx context.Context, signals <-chan os.Signal) error {
	ctx, stopEngine := context.WithCancel(ctx)
	defer stopEngine()
	ended := make(chan error, 1)
	go func() {
		ended <- n.engine.Run(ctx, func() {
			n.replication.Start()
			n.logger.Info("Ready to accept connections")
			close(n.ready)
			n.tellSupervisorReady()
		})
	}()
	for {
		request := shutdown{refused: make(chan error, 1)}
		select {
		case err := <-ended:
			return err
		case <-n.groupFailure():
			stopEngine()
			<-ended
			return n.group.Err()
		case request = <-n.shutdowns:
			n.logger.Info("Shutting down", "cause", "SHUTDOWN")
		case signal := <-signals:
			n.logger.Info("Shutting down", "cause", signal.String())
		}
		stay := n.leaveGroup()
		resumeWrites := n.engine.PauseWrites()
		resume := func() {
			resumeWrites()
			stay()
		}
		if !request.Now && n.engine.Busy() == nil {
			if err := n.replication.Drain(); err != nil {
				n.logger.Info("Not shutting down", "cause", err)
				resume()
				request.refused <- err
				continue
			}
		}
		switch err := n.persist(request.ShutdownRequest); {
		case err != nil && !request.Force:
			n.logger.Error("Not shutting down, since data would be lost; mend the cause, or use SHUTDOWN FORCE", "cause", err)
			resume()
			request.refused <- err
			continue
		case err != nil:
			n.logger.Warn("Shutting down by force, although data may be lost", "cause", err)
		}
		stopEngine()
		if err := <-ended; !errors.Is(err, context.Canceled) {
			return err
		}
		return nil
	}
}

// persist writes what the settings promise to keep. No write is running.
func (n *node) persist(request admin.ShutdownRequest) error {
	if n.engine.Loading() {
		return nil // the files have all that memory has
	}
	settings := n.settings.Current()
	if n.engine.Busy() != nil && !settings.AppendOnly && len(settings.Save) > 0 && !request.NoSave {
		return errors.New("a script is running, and no snapshot can hold a part of it; SHUTDOWN NOSAVE does without one")
	} else if n.engine.Busy() != nil {
		return nil // closing the store syncs the log, which has nothing of the script
	}
	syncErr := n.store.Sync()
	if !request.Save && (request.NoSave || len(settings.Save) == 0) {
		return syncErr
	}
	saveErr := n.store.SaveNow()
	if settings.AppendOnly && !request.Save {
		return syncErr // the log is the truth, and the store has logged a failed save
	}
	return errors.Join(syncErr, saveErr)
}
