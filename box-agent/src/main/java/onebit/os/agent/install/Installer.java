package onebit.os.agent.install;

import java.io.Closeable;
import java.io.IOException;
import java.util.concurrent.locks.ReentrantLock;
import onebit.os.agent.calls.Context;
import onebit.os.agent.calls.Routes;
import onebit.os.agent.machine.Machine;
import onebit.os.agent.machine.PartitionTables;
import onebit.os.api.InstallRequest;
import onebit.os.api.Message;
import onebit.os.base.Failed;
import onebit.os.base.IoErrors;
import onebit.os.base.TryLater;
import org.apache.commons.io.function.IOSupplier;

/** Copies the running system to another disk, and makes that the first boot entry. If it is cut short, it can be run again. */
public final class Installer {
    private static final int ESP = 1;
    private static final int DATA = 6;

    private final Machine machine;
    private final Disks disks;
    private final PartitionTables tables;
    private final Holds holds;
    private final ReentrantLock running = new ReentrantLock();

    /** Runs work while one part of the agent changes nothing. */
    public interface Hold {
        <T> T whileUnchanged(IOSupplier<T> work) throws IOException;
    }

    /** Locks, which are taken in this order. {@code settings} throws while a change waits for its confirmation. */
    public record Holds(Hold slots, Hold models, Hold settings) {}

    public Installer(Machine machine, Disks disks, PartitionTables tables, Holds holds) {
        this.machine = machine;
        this.disks = disks;
        this.tables = tables;
        this.holds = holds;
    }

    public void addTo(Routes routes) {
        routes.on(InstallRequest.ListDisks.class, (_, _) -> choice().list());
        routes.on(InstallRequest.Install.class, this::install);
    }

    private Target.Choice choice() throws IOException {
        return new Target.Choice(disks.list(), PartitionTables.bootDisk(machine));
    }

    private Message install(InstallRequest.Install request, Context context) throws IOException {
        if (!running.tryLock()) {
            throw new TryLater("the box is installing already", "`1bit-os box HOST jobs` shows how that ends");
        }
        try (Closeable _ = running::unlock) {
            var mounts = new Mounts(machine.run("install/esp"), machine.run("install/data"));
            // An agent that was killed has left them mounted.
            unmount(mounts);
            // After a restart the name can mean another disk, and the stick can even be in another box.
            if (context.isResumed()) {
                throw new Failed(
                        "the install on %s was cut off by a restart, and that disk may not boot"
                                .formatted(request.disk()),
                        "check the disk's name with `1bit-os box HOST install`, and run the command again");
            }
            if (machine.isOnTrial()) {
                throw new TryLater("the running version is still on trial", "try again when it has been marked good");
            }
            // A wrong disk is refused at once, and not after an update or a model's load has ended.
            holds.settings().whileUnchanged(() -> choice().checked(request, 0));
            try (Closeable _ = () -> unmount(mounts)) {
                return holds.slots()
                        .whileUnchanged(() -> holds.models().whileUnchanged(() -> install(request, mounts, context)));
            }
        }
    }

    private Message install(InstallRequest.Install request, Mounts mounts, Context context) throws IOException {
        var data = new DataCopy(machine, disks, mounts, context);
        // Check the disk again, since it may have been unplugged during the wait for the locks.
        var target = choice().checked(request, data.sizeOfModels());
        var system = SystemCopy.of(machine, tables);
        try {
            mount(target, mounts, context);
            boolean isNew = data.targetHasNoSettings();
            // The data goes first, so that a disk which is being rescued keeps its system for as long as it can.
            data.copyModels(isNew);
            return holds.settings().whileUnchanged(() -> {
                data.copySettings(isNew);
                system.writeTo(target, mounts.esp(), context);
                context.step("Making it the first boot entry");
                disks.installBootLoader(mounts.esp());
                var done = "Installed on %s, which is now the first boot entry. Restart the box to run from it."
                        .formatted(target.path);
                if (!isNew) {
                    return new Message(done + "\nIt has kept its own settings, and so its name, address and keys.");
                }
                var identity = new Identity(machine, mounts);
                identity.move();
                return new Message(
                        identity.moveNamedKeys() == 0
                                ? done
                                : done + "\nThe named keys have moved there, and work again after that restart.");
            });
        } catch (IOException e) {
            // Otherwise a full target disk would be reported as the box's own data partition being full.
            throw IoErrors.isDiskFull(e)
                    ? new Failed(target.path + " is full", "remove a model from it or from this box, or use --erase", e)
                    : new Failed(
                            "cannot install on %s: %s"
                                    .formatted(
                                            target.path, IoErrors.asFailure(e).problem()),
                            "run the command again, or try another disk",
                            e);
        }
    }

    private void mount(Target target, Mounts mounts, Context context) throws IOException {
        if (target.erase) {
            context.step("Making the partitions");
            disks.layOut(target.path);
        }
        var data = tables.device(target.path, DATA);
        disks.checkData(data);
        disks.mountEsp(tables.device(target.path, ESP), mounts.esp());
        disks.mountData(data, mounts.data());
    }

    private void unmount(Mounts mounts) throws IOException {
        try (Closeable _ = () -> disks.unmount(mounts.data())) {
            disks.unmount(mounts.esp());
        }
    }
}
