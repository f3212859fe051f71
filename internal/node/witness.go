package node

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"

	"redoubt/internal/admin"
	"redoubt/internal/config"
	"redoubt/internal/dataset"
	"redoubt/internal/endpoint"
	"redoubt/internal/engine"
	"redoubt/internal/group"
	"redoubt/internal/migrate"
	"redoubt/internal/store"
	"redoubt/internal/version"
	"redoubt/internal/vfs"
	"redoubt/internal/watch"
)

// witnessDescriptors are kept back for group.db, the log file and the links to peers.
const witnessDescriptors = 128

// RunWitness runs a voter without data, all of whose ports answer as a Sentinel, until it is told to stop.
// Without peers it watches stock servers.
func RunWitness(args []string) error {
	settings, err := config.LoadSentinel(args, chooseWitnessPort)
	if err != nil {
		return err
	}
	return runProcess(args, settings, (*node).runWitness)
}

func chooseWitnessPort(settings *config.Config) (int, error) {
	switch ports := group.LocalPorts(settings); {
	case settings.TLS.Port == config.UsualSentinelPort || slices.Contains(ports, settings.TLS.Port):
		return 0, nil
	case len(ports) == 0 || slices.Contains(ports, config.UsualSentinelPort):
		return config.UsualSentinelPort, nil
	case len(ports) == 1:
		return ports[0], nil
	case slices.Contains(ports, settings.Group.SentinelPort):
		return settings.Group.SentinelPort, nil
	}
	return 0, errors.New("several of the peers are on this host: say with --port which of them this sentinel is")
}

func (n *node) runWitness(launcher *launcher) (err error) {
	signals, settings := catchSignals(), n.settings.Current()
	n.logger.Info("Starting Redoubt as a sentinel", "version", version.Redoubt, "pid", os.Getpid(), "config", n.settings.File(), "dir", settings.Dir)
	lock, err := lockWitnessFolder(settings)
	if err != nil {
		return err
	}
	removePidFile := func() {}
	defer func() {
		err = errors.Join(err, lock.Close())
		removePidFile()
	}()

	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	n.declareCommands()
	if err := n.secure(ctx); err != nil {
		return err
	}
	parts := group.Parts{Settings: n.settings, Logger: n.logger, Dialer: n.dialer}
	if settings.Watching.IsOn {
		n.watcher = new(watch.Watcher)
		parts.Annotate = n.watcher.Annotate
	}
	if n.group, err = group.Open(parts); err != nil {
		return err
	}
	defer func() {
		n.group.Stop()
		err = errors.Join(err, n.group.Close(err == nil))
	}()
	descriptors := max(maxDescriptors()-witnessDescriptors, maxDescriptors()/2)
	if n.directory = endpoint.OfGroup(n.group); n.watcher != nil {
		n.watcher.Parts = watch.Parts{Settings: n.settings, Logger: n.logger, Group: n.group, Dialer: n.dialer}
		if err := n.watcher.Start(); err != nil {
			return err
		}
		defer n.watcher.Stop()
		n.directory, descriptors = n.watcher, maxDescriptors()/2 // the rest are for the servers
	}
	defer n.startSentinel(ctx, descriptors-httpDescriptors(settings))()
	stopViews, err := n.startViews()
	if err != nil {
		return err
	}
	defer stopViews()
	n.ports.open = make(map[place]net.Listener)
	defer n.ports.closeAllBut(nil)
	if err := n.listen(settings); err != nil {
		return err
	}
	n.group.Start(nil)
	if settings.PidFile != "" {
		removePidFile = n.writePidFile(settings.PidFile)
	}
	launcher.report(nil)
	n.tellSupervisorReady()

	select {
	case <-n.group.Done():
		return n.group.Err()
	case signal := <-signals:
		n.logger.Info("Shutting down", "cause", signal.String())
	case <-n.shutdowns:
		n.logger.Info("Shutting down", "cause", "SHUTDOWN")
	}
	n.group.Leave()
	return nil
}

// declareCommands makes an engine that has no store and never runs. A witness takes
// the servers' users, whose rules make sense only with the servers' table of commands.
func (n *node) declareCommands() {
	n.admin = admin.Admin{Settings: n.settings, Logger: n.logger, Data: dataset.New(n.settings), Replication: &n.replication, Migrator: new(migrate.Migrator)}
	n.engine = n.newEngine(engine.Parts{Data: n.admin.Data, Settings: n.settings, Logger: n.logger})
	n.admin.LogIgnored(n.settings.Ignored())
}

// lockWitnessFolder takes the lock that a server would.
func lockWitnessFolder(settings *config.Config) (io.Closer, error) {
	disk, folder, directive := vfs.OS{}, group.Folder(settings), "dir"
	if settings.Watching.IsOn {
		directive = "sentinel state-dir"
	}
	if err := disk.Mkdir(folder); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("cannot create the data folder; %s must be where the sentinel can write: %w", directive, err)
	}
	// A member's folder says itself whose it is, which the group checks.
	if isMember := group.CheckNotMember(settings.Dir) != nil; !isMember && store.IsDataDir(folder) {
		return nil, fmt.Errorf("%s holds a server's data, and a sentinel keeps none: give it another %s", folder, directive)
	}
	if err := disk.SyncDir(filepath.Dir(folder)); err != nil {
		return nil, err
	}
	lock, err := disk.Lock(filepath.Join(folder, "LOCK"))
	if errors.Is(err, vfs.ErrLocked) {
		return nil, fmt.Errorf("%s is %w: stop that one, or give this sentinel another %s", folder, vfs.ErrLocked, directive)
	}
	return lock, err
}
