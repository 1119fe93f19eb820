package onebit.os.agent.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import onebit.os.agent.app.Agent;
import onebit.os.agent.app.Devices;
import onebit.os.agent.boot.BootDevices;
import onebit.os.agent.calls.Context;
import onebit.os.agent.calls.Dispatcher;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.machine.Machine;
import onebit.os.agent.status.Sensors;
import onebit.os.api.Reply;
import onebit.os.api.Request;
import onebit.os.api.Wire;
import onebit.os.base.Io;
import onebit.os.base.Task;
import onebit.os.profile.BoxProfile;
import org.apache.commons.io.function.IORunnable;

/** The whole agent on a folder, with stand-ins for the machine. Requests and results go through the API's JSON. */
public final class TestBox implements Closeable {
    public final Power power = new Power();
    public final FakeTime time = new FakeTime(power);
    public final FakeSystemd systemd = new FakeSystemd(power);
    public final FakePartitionTables partitionTables = new FakePartitionTables(power);
    public final FakeBootLoader loader = new FakeBootLoader(this);
    public final FakeVitals healthChecks = new FakeVitals(this);
    public final TestFetcher fetcher = new TestFetcher(power);
    public final FakeSysupdate sysupdate = new FakeSysupdate(this);
    public final FakeDisks disks = new FakeDisks(this);
    public final CrashFileSystem files;

    /** What `status --sensors` prints. */
    public volatile Sensors sensors = () -> "";

    public final FakeEngines engines;

    /** What the last requests told their clients. */
    public final List<Reply> told = new CopyOnWriteArrayList<>();

    /** The image that runs. Its version makes the first boot entry, and from then on the loader chooses it. */
    public BoxProfile image = image("1", Optional.empty());

    /** Run at each boot before the agent starts, as the initrd and the early units are. */
    public final List<IORunnable> atBoot = new ArrayList<>();

    /** Run on each new agent before it recovers. */
    public final List<Consumer<Agent>> onAgent = new ArrayList<>();

    public Machine machine;
    public Agent agent;

    private final Path folder = Files.createTempDirectory("box-");

    /** It is off until {@link #boot}. */
    public TestBox() throws IOException {
        files = new CrashFileSystem(folder, power);
        engines = new FakeEngines(power, folder);
        Files.createDirectories(path("/var/lib/1bit/models"));
        Files.createDirectories(path("/var/lib/1bit/settings"));
    }

    public static BoxProfile image(String version, Optional<String> updateUrl) {
        var hardware = new BoxProfile.Hardware(
                new BoxProfile.Device("1002", "1586", "amdgpu"), new BoxProfile.Device("1022", "17f0", "amdxdna"));
        return new BoxProfile("1bit-os", version, "stock", updateUrl, hardware);
    }

    /** A path on the box, for the test's own reading and writing, which no power cut touches. */
    public Path path(String absolute) {
        return folder.resolve(absolute.substring(1));
    }

    public void write(String absolute, String text) throws IOException {
        Files.createDirectories(path(absolute).getParent());
        Files.writeString(path(absolute), text);
    }

    /** Cuts the power if the box is on, and starts it. */
    public TestBox boot() throws IOException {
        switchOff();
        files.loseWhatWasNotFlushed();
        Io.deleteTree(path("/run"));
        Files.createDirectories(path("/run/1bit"));
        Files.createSymbolicLink(path("/run/1bit/disk"), Path.of(FakePartitionTables.BOOT_DISK));
        image = new BoxProfile(image.name(), loader.boot(), image.engine(), image.updateUrl(), image.hardware());
        power.restore();
        time.boot();
        systemd.boot();
        for (var step : atBoot) {
            step.run();
        }
        // As 1bit-api-key.service does; on a box with no stored key, as it does with a VM's credential.
        write(
                "/run/1bit/keys/api-key",
                DurableFiles.read(path("/var/lib/1bit/settings/api-key")).orElse("a-vms-key\n"));
        Files.deleteIfExists(path("/run/1bit/api-key"));
        Files.createSymbolicLink(path("/run/1bit/api-key"), Path.of("keys/api-key"));
        engines.boot();
        return startAgent();
    }

    /** As when the agent is killed and systemd starts it again: /run, the units and unflushed files stay. */
    public TestBox restartAgent() throws IOException {
        switchOff();
        power.restore();
        return startAgent();
    }

    private TestBox startAgent() throws IOException {
        machine = new Machine(files.wrapPath(folder), image, systemd, time);
        agent = new Agent(machine, devices());
        onAgent.forEach(change -> change.accept(agent));
        agent.recover();
        return this;
    }

    private Devices devices() {
        return new Devices(
                engines,
                partitionTables,
                new BootDevices(loader, loader.lock, healthChecks),
                fetcher,
                sysupdate,
                disks,
                () -> sensors.lines());
    }

    public <R> R call(Request<R> request) {
        return call(request, new byte[0]);
    }

    /** Throws the request's Failure. */
    public <R> R call(Request<R> request, byte[] body) {
        var client = new Context() {
            @Override
            public void tell(Reply progress) {
                told.add(progress);
            }

            @Override
            public InputStream body() {
                return new ByteArrayInputStream(body);
            }
        };
        var outcome = agent.dispatcher.answer(Wire.decode(Wire.encode(request)), Dispatcher.Caller.ROOT, client);
        power.requireOn();
        return Wire.resultOf(request, outcome);
    }

    public TestBox awaitJobs() throws IOException {
        var deadline = Instant.now().plusSeconds(120);
        while (agent != null && agent.dispatcher.hasWork()) {
            assertThat(Instant.now()).as("the end of %s", agent.jobs.running()).isBefore(deadline);
            Task.sleep(Duration.ofMillis(1));
        }
        return this;
    }

    private void switchOff() throws IOException {
        power.cutNow();
        awaitJobs();
    }

    @Override
    public void close() throws IOException {
        switchOff();
        Io.deleteTree(folder);
    }
}
