package onebit.os.vm;

import java.io.Closeable;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Pattern;
import onebit.os.base.BadInput;
import onebit.os.base.Cause;
import onebit.os.base.Failed;
import onebit.os.base.Failure;
import onebit.os.base.Io;
import onebit.os.base.Progress;
import onebit.os.base.Task;
import onebit.os.base.Text;
import onebit.os.image.DiskImage;
import onebit.os.sandbox.Sandbox;
import onebit.os.sandbox.Toolbox;
import onebit.os.store.Store;
import org.apache.commons.io.function.IOSupplier;

/** A running copy of an image. Whatever waits for it also watches its console, and stops at the first fault. */
public final class Vm implements Closeable {
    private static final Duration PATIENCE_WITH_KVM = Duration.ofMinutes(2);
    private static final Duration PATIENCE_EMULATED = Duration.ofMinutes(6);
    private static final Duration BETWEEN_QUESTIONS = Duration.ofMillis(200);
    private static final Duration FOR_AN_ANSWER = Duration.ofSeconds(10);
    private static final Pattern POWERED_OFF = Pattern.compile("reboot: Power down");
    private static final Pattern RESTARTED = Pattern.compile("reboot: Restarting system");

    private final Toolbox tools;
    private final VmSpec spec;
    private final Path folder;
    private final Api api;
    private final Ssh ssh;
    private volatile Qemu qemu;
    private volatile boolean stopsAtFaults;
    private Instant poweredOn = Instant.now();
    private boolean hasStalled;

    private Vm(Toolbox tools, VmSpec spec, Path folder, Qemu qemu, Api api, Ssh ssh) {
        this.tools = tools;
        this.spec = spec;
        this.stopsAtFaults = spec.stopsAtFaults;
        this.folder = folder;
        this.qemu = qemu;
        this.api = api;
        this.ssh = ssh;
    }

    /** The keys go in as systemd credentials, so what boots is the released image, unchanged. */
    public static Vm boot(Store store, Toolbox tools, VmSpec wanted, Path kvmDevice) throws IOException {
        var folder = store.scratchFolder();
        int apiPort = freePort(wanted.apiPort);
        int sshPort = freePort(wanted.sshPort);
        var api = new Api(
                URI.create("http://127.0.0.1:" + apiPort),
                wanted.boxsOwnKey.orElse(UUID.randomUUID().toString()));
        var ssh = new Ssh(tools, folder, sshPort, apiPort);
        var keys = new HashMap<>(Map.of("ssh.authorized_keys.root", ssh.publicKey()));
        if (wanted.boxsOwnKey.isEmpty()) {
            keys.put("1bit.api-key", api.key());
        }
        var spec = wanted.withAccess(apiPort, sshPort, keys);
        if (spec.drives.isEmpty()) {
            try (var image = Files.newInputStream(spec.image())) {
                Io.copySparsely(image, folder.resolve("disk"), spec.diskSize);
            }
            spec = spec.withDrives(new VmSpec.Drive(
                    folder.resolve("disk"),
                    VmSpec.Bus.NVME,
                    "disk",
                    DiskImage.readTable(spec.image()).sectorSize()));
        }
        Files.copy(
                spec.secureBootVariables.orElse(tools.root().resolve(Qemu.FIRMWARE_VARIABLES)),
                folder.resolve("variables"));
        Files.deleteIfExists(spec.serialLog());
        return new Vm(tools, spec, folder, Qemu.start(tools, spec, folder, kvmDevice), api, ssh);
    }

    public static Vm boot(Store store, Toolbox tools, VmSpec spec) throws IOException {
        return boot(store, tools, spec, Qemu.KVM);
    }

    public Path image() {
        return spec.image();
    }

    public Api api() {
        return api;
    }

    public Ssh ssh() {
        return ssh;
    }

    public boolean usesKvm() {
        return qemu.kvm;
    }

    /** The first disk. A copy of an image lasts until the VM is closed. */
    public Path disk() {
        return spec.drives.getFirst().file();
    }

    public Duration uptime() {
        return Duration.between(poweredOn, Instant.now());
    }

    public void awaitHealthy() throws IOException {
        awaitHealthy(patience());
    }

    public void awaitHealthy(Duration patience) throws IOException {
        watching("/health to say 200", patience, () -> {
            // Until the guest has its address, QEMU accepts a connection and then backs off for many seconds. So each
            // poll starts without waiting for the previous one.
            var reachable = new AtomicBoolean();
            while (isAlive() && !reachable.get()) {
                var asked = Task.start(() -> reachable.compareAndSet(false, api.isReachable(Duration.ofSeconds(2))));
                if (asked.finishesWithin(BETWEEN_QUESTIONS) && !reachable.get()) {
                    Task.sleep(BETWEEN_QUESTIONS);
                }
            }
            // From here one poll at a time, since a queue of them would take the CPU from an emulated guest's boot.
            while (isAlive() && api.health(FOR_AN_ANSWER) != 200) {
                Task.sleep(BETWEEN_QUESTIONS);
            }
            return api;
        });
        requireRunning();
    }

    /** For a VM that started with faults allowed. Each boot has its own console, so an earlier boot's faults do not count. */
    public void stopAtFaults() {
        stopsAtFaults = true;
    }

    public void awaitSsh() throws IOException {
        watching("SSH", () -> {
            while (isAlive() && ssh.attempt("true").status() != 0) {
                Task.sleep(BETWEEN_QUESTIONS);
            }
            return ssh;
        });
        requireRunning();
    }

    /** What a script printed in the guest, without outer white space. */
    public String shell(String script) throws IOException {
        return shell(script, patience());
    }

    public String shell(String script, Duration patience) throws IOException {
        var result = watching("a command over SSH", patience, () -> ssh.attempt(script));
        if (result.status() != 0) {
            requireRunning();
            throw new IOException("`%s` ended with status %d in the VM%s"
                    .formatted(script, result.status(), Text.tail(result.output(), 10)));
        }
        return result.output().strip();
    }

    public <T> T watching(String what, IOSupplier<T> work) throws IOException {
        return watching(what, patience(), work);
    }

    public <T> T watching(String what, Duration patience, IOSupplier<T> work) throws IOException {
        var task = Task.start(work);
        var deadline = Instant.now().plus(patience);
        while (!task.finishesWithin(Duration.ofMillis(50))) {
            requireRunning();
            if (Instant.now().isAfter(deadline)) {
                throw failure("waited %d seconds for %s:%s"
                        .formatted(patience.toSeconds(), what, Text.tail(qemu.console.text(), 15)));
            }
        }
        return task.await();
    }

    public void powerOff() throws IOException {
        // The connection may drop before it reports a status.
        watching("systemctl poweroff", () -> ssh.attempt("systemctl poweroff --no-block"));
        var deadline = Instant.now().plus(patience());
        while (qemu.process.isAlive() && fault().isEmpty() && Instant.now().isBefore(deadline)) {
            Task.sleep(Duration.ofMillis(50));
        }
        if (qemu.process.isAlive() || !poweredOff() || fault().isPresent()) {
            requireRunning();
            throw failure("the VM did not power off:" + Text.tail(qemu.console.text(), 15));
        }
    }

    /** Waits for as long as the VM runs, and through its orderly restarts. Only a power-off is not a failure. */
    public void awaitEnd() throws IOException {
        for (qemu.process.onExit().join(); !poweredOff(); qemu.process.onExit().join()) {
            if (!qemu.console.saw(RESTARTED)) {
                requireRunning();
            }
            Progress.step("The VM restarts");
            powerOn();
        }
    }

    /** Ends the VM as a power cut would. */
    public void cutPower() throws IOException {
        qemu.close();
    }

    /** Starts the VM again, with its disks and firmware settings, after cutting its power if it still has any. */
    public synchronized void powerOn() throws IOException {
        cutPower();
        hasStalled = false;
        qemu = qemu.restart(tools, spec, folder);
        poweredOn = Instant.now();
    }

    /** Waits for the guest to restart by itself. QEMU ends at that, and is started again. */
    public void awaitRestart() throws IOException {
        var deadline = Instant.now().plus(patience());
        while (isAlive()) {
            if (Instant.now().isAfter(deadline)) {
                throw failure("the VM did not restart:" + Text.tail(qemu.console.text(), 15));
            }
            restartIfStalled();
            Task.sleep(Duration.ofMillis(20));
        }
        powerOn();
    }

    /** Waits for a line on the console of this boot. */
    public void awaitLine(String regex) throws IOException {
        var pattern = Pattern.compile(regex);
        var deadline = Instant.now().plus(patience());
        while (!qemu.console.saw(pattern)) {
            restartIfStalled();
            if (!qemu.process.isAlive() || Instant.now().isAfter(deadline)) {
                cutPower();
                if (!qemu.console.saw(pattern)) {
                    throw failure(
                            "the console never showed '%s':%s".formatted(regex, Text.tail(qemu.console.text(), 15)));
                }
            }
            Task.sleep(Duration.ofMillis(20));
        }
    }

    private boolean poweredOff() throws IOException {
        qemu.console.drain();
        return qemu.console.saw(POWERED_OFF);
    }

    /** Never false in the middle of a restart. */
    private synchronized boolean isAlive() {
        return qemu.process.isAlive();
    }

    /** On a busy host, an emulated Linux kernel sometimes hangs as it starts its CPUs. Each boot gets one retry. */
    private synchronized void restartIfStalled() throws IOException {
        if (qemu.kvm || !isAlive() || qemu.console.reachedUserSpace() || uptime().compareTo(spec.stalledAfter) < 0) {
            return;
        }
        if (hasStalled) {
            throw failure("the emulated boot stalled twice before any program ran:"
                            + Text.tail(qemu.console.text(), 15))
                    .causedBy(Cause.BOOT_STALLED);
        }
        Progress.remark("An emulated boot stalled before any program ran, and was started again.");
        powerOn();
        hasStalled = true;
    }

    public void requireRunning() throws IOException {
        restartIfStalled();
        boolean alive = isAlive();
        if (!alive) {
            qemu.console.drain();
        }
        if (qemu.kvmBroke()) {
            throw new Failed(
                            "this host's KVM failed under the VM; that is no fault of the image",
                            "run it as a user without access to /dev/kvm")
                    .causedBy(Cause.UNFIT_VM);
        }
        var fault = fault();
        if (fault.isPresent()) {
            throw failure(fault.orElseThrow()
                            .describe(qemu.console.text().lines().toList()))
                    .causedBy(fault.orElseThrow().kind());
        }
        if (!alive) {
            int status = Sandbox.exitStatus(qemu.process, qemu.console::text);
            var how = status == 0
                    ? "the VM restarted or powered off by itself"
                    : status > 128 ? "QEMU was killed by signal " + (status - 128) : "QEMU ended with status " + status;
            throw failure(how + ":" + Text.tail(qemu.console.text(), 15))
                    .causedBy(status > 128 ? Cause.KILLED : Cause.TEST_FAILED);
        }
    }

    private Optional<Fault> fault() throws IOException {
        return stopsAtFaults ? qemu.console.fault() : Optional.empty();
    }

    private Failure failure(String problem) {
        return new Failed(problem, "see the whole serial log, " + spec.serialLog()).causedBy(Cause.TEST_FAILED);
    }

    private Duration patience() {
        return qemu.kvm ? PATIENCE_WITH_KVM : PATIENCE_EMULATED;
    }

    /** Returns {@code wanted} if it is free, or any free port for 0. */
    public static int freePort(int wanted) throws IOException {
        try (var socket = new ServerSocket(wanted, 1, InetAddress.ofLiteral("127.0.0.1"))) {
            return socket.getLocalPort();
        } catch (BindException | IllegalArgumentException e) {
            throw new BadInput(
                    "cannot listen on port %d: %s".formatted(wanted, e.getMessage()), "name another port", e);
        }
    }

    @Override
    public void close() throws IOException {
        qemu.close();
        Io.deleteTree(folder);
    }
}
