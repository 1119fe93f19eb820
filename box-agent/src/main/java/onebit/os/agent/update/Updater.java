package onebit.os.agent.update;

import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import onebit.os.agent.boot.BootEntry;
import onebit.os.agent.boot.UpdateState;
import onebit.os.agent.calls.Context;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.machine.Journal;
import onebit.os.agent.machine.Machine;
import onebit.os.agent.machine.RunningSlot;
import onebit.os.agent.settings.StoredSettings;
import onebit.os.api.Message;
import onebit.os.api.UpdateRequest.Result;
import onebit.os.api.UpdateRequest.State;
import onebit.os.base.BadInput;
import onebit.os.base.Failed;
import onebit.os.base.Failure;
import onebit.os.base.IoErrors;
import onebit.os.base.TryLater;
import onebit.os.channel.Channel;
import onebit.os.channel.ReleaseName;
import onebit.os.channel.UpdateAddress;
import onebit.os.channel.Versions;
import onebit.os.crypto.Checksums;
import org.apache.commons.io.function.IOFunction;
import org.apache.commons.io.function.IOSupplier;

/** Decides whether to install a release, and installs it. Nothing touches a slot before every part is verified. */
final class Updater {
    private final Machine machine;
    private final UpdateState state;
    private final IdleSlot slot;
    private final Staging staging;
    private final UpdateNotes notes;
    private final StoredSettings settings;
    private final Schedule schedule;
    private final Cancellation cancellation = new Cancellation();

    Updater(IdleSlot slot, Staging staging, StoredSettings settings, Schedule schedule) {
        this.schedule = schedule;
        this.machine = slot.machine();
        this.state = slot.state();
        this.slot = slot;
        this.staging = staging;
        this.notes = new UpdateNotes(machine);
        this.settings = settings;
    }

    Result check(Context context) throws IOException {
        if (machine.isOnTrial()) {
            return new Result(State.UNCHANGED, running(), "Version %s is still on trial.".formatted(running()));
        }
        if (!followsAChannel()) {
            // A power cut at the end of an update leaves its files.
            try (var _ = state.lock()) {
                staging.clearOwn();
            }
            return new Result(State.UNCHANGED, running(), "This image takes only releases that are pushed.");
        }
        return notingProblems(() -> {
            var channel = readChannel(server());
            try (var _ = state.lock()) {
                return follow(channel, true, context);
            }
        });
    }

    Result fromChannel(boolean byTimer, Context job) throws IOException {
        var server = server();
        if (job.isResumed()) {
            // After a boot, jobs resume before the network is up.
            machine.time().await(Duration.ofMinutes(3), state.devices().healthChecks()::hasAddress);
        }
        return asJob(
                job,
                context -> notingProblems(() -> {
                    var channel = readChannel(server);
                    var result = follow(channel, byTimer, context);
                    if (result.state() != State.AVAILABLE) {
                        return result;
                    }
                    var folder = server.folderOf(channel);
                    try {
                        return install(channel.release(), folder.checksums(), Optional.of(folder), context);
                    } catch (TryLater e) {
                        // Keep the partial download, so that the next try resumes it.
                        throw e;
                    } catch (Failure | IOException e) {
                        staging.clearOwn();
                        throw e;
                    }
                }));
    }

    Result fromStaging(String version, Context job) throws IOException {
        return asJob(job, context -> {
            try {
                var result = takePushed(release(version), context);
                if (result.state() != State.NEEDS_FILES) {
                    staging.clear();
                }
                return result;
            } catch (Failure | IOException e) {
                staging.clear();
                throw e;
            }
        });
    }

    private Result takePushed(ReleaseName release, Context context) throws IOException {
        var keyring = Keyring.of(machine);
        var version = release.version();
        if (!staging.hasPushedSums()) {
            // A job that was cut off at its very end, or another update, has emptied the folder.
            if (slot.holds(version)) {
                return waiting(version);
            }
            throw new Failed("the staging folder holds no SHA256SUMS and SHA256SUMS.gpg", "push the release again");
        }
        var sums =
                keyring.checksums(staging.readPushed(Checksums.NAME), staging.readPushed(Checksums.SIGNATURE), release);
        var refusal = state.refusal(version);
        if (refusal.isPresent() && !version.equals(running())) {
            throw new BadInput(
                    "version %s was rolled back before: %s".formatted(version, refusal.orElseThrow()),
                    "to allow it again, delete /var/lib/1bit/update/refused/%s on the box".formatted(version));
        }
        var result = judge(version);
        if (result.state() == State.WAITING) {
            slot.markPushed(version);
        }
        return result.state() == State.AVAILABLE ? install(release, sums, Optional.empty(), context) : result;
    }

    Message cancel() throws IOException {
        boolean wasUnderWay = cancellation.cancel();
        try (var _ = state.lock()) {
            var waiting = slot.waiting();
            if (waiting.isPresent()) {
                notes.cancel(waiting.orElseThrow().version());
                slot.drop();
            }
            staging.clear();
            return new Message(waiting.map(entry -> "Version %s is removed. The box takes it again only on `update`."
                            .formatted(entry.version()))
                    .orElse(
                            wasUnderWay
                                    ? "The update is cancelled."
                                    : "No update is under way, and no version waits."));
        }
    }

    /** Rereads the channel just before a restart. If the server does not answer, the waiting version stays. */
    Optional<Channel> readChannelAtOnce() throws IOException {
        var waiting = slot.waiting();
        if (!followsAChannel()
                || waiting.isEmpty()
                || slot.wasPushed(waiting.orElseThrow().version())) {
            return Optional.empty();
        }
        try {
            var channel = server().channelAtOnce(settings.channel(), release(running()));
            notes.channelWasRead();
            return Optional.of(schedule.applyTo(channel));
        } catch (IOException | Failure e) {
            Journal.info("The channel could not be read before the restart: " + e.getMessage());
            return Optional.empty();
        }
    }

    /** Removes a waiting version that came from the channel and is no longer on it. The caller holds the lock. */
    void dropUnlessOn(Channel channel, Context context) throws IOException {
        var waiting = slot.waiting().map(BootEntry::version);
        if (waiting.isPresent()
                && !waiting.orElseThrow().equals(channel.release().version())
                && !slot.wasPushed(waiting.orElseThrow())) {
            slot.drop();
            var text = "Version %s is %s the %s channel, and is removed."
                    .formatted(
                            waiting.orElseThrow(),
                            schedule.inWords().isPresent() ? "not due from" : "no longer on",
                            channel.channel());
            Journal.info(text);
            context.step(text);
        }
    }

    /** Any restart would start a version that waits, so a hold removes it. */
    void dropIfHeld() throws IOException {
        if (state.pending().isPresent() && !machine.isOnTrial() && settings.isHeld()) {
            try (var _ = state.lock()) {
                if (slot.waiting().isPresent()) {
                    slot.drop();
                    Journal.info("The box is held, so the version that waited is removed.");
                }
            }
        }
    }

    private Result follow(Channel channel, boolean byTimer, Context context) throws IOException {
        dropUnlessOn(channel, context);
        var version = channel.release().version();
        var result = judge(version);
        var waiting = slot.waiting().map(BootEntry::version);
        if (result.state() == State.AVAILABLE && byTimer && notes.isCancelled(version)) {
            result = new Result(State.UNCHANGED, version, "Version %s was cancelled.".formatted(version));
        }
        if (waiting.isPresent()
                && (result.state() != State.AVAILABLE || Versions.ORDER.compare(version, waiting.orElseThrow()) < 0)) {
            result = waiting(waiting.orElseThrow());
        }
        if (result.state() != State.AVAILABLE) {
            staging.clearOwn();
        }
        return result;
    }

    private Result judge(String version) throws IOException {
        // Until the running version is good, the idle slot holds the only version that is known to work.
        if (!state.entries().isGood(running())) {
            throw new TryLater(
                    "the running version %s has not been marked good".formatted(running()),
                    "wait for its trial to end; `1bit-os box HOST status` shows that");
        }
        if (settings.isHeld()) {
            return new Result(
                    State.UNCHANGED,
                    version,
                    "The box is held on version %s, until `update --unhold`.".formatted(running()));
        } else if (version.isEmpty()) {
            return new Result(
                    State.UNCHANGED,
                    version,
                    schedule.inWords()
                            .map("No release is due: the box follows its channel %s."::formatted)
                            .orElse("The channel's release was withdrawn, so there is nothing to install."));
        } else if (version.equals(running())) {
            return new Result(State.UNCHANGED, version, "Version %s is the current one.".formatted(version));
        } else if (state.refusal(version).isPresent()) {
            return new Result(
                    State.UNCHANGED,
                    version,
                    "Version %s was rolled back, and is not fetched again.".formatted(version));
        } else if (Versions.ORDER.compare(version, running()) <= 0) {
            return new Result(
                    State.OLDER, version, "version %s is older than the running %s".formatted(version, running()));
        }
        return slot.holds(version)
                ? waiting(version)
                : new Result(State.AVAILABLE, version, "Version %s is available.".formatted(version));
    }

    private Result install(ReleaseName release, Checksums sums, Optional<ReleaseServer.Folder> server, Context context)
            throws IOException {
        var version = release.version();
        var running = new RunningSlot(machine, slot.tables());
        var assembly = new ReleaseDownload(
                release,
                sums,
                staging.gather(release, sums),
                server,
                new ReleaseDownload.Base(
                        running(),
                        running::size,
                        (part, target, meter) ->
                                Patch.copyBase(running.unverified(part), running.size(part), target, meter)),
                staging::requireRoom,
                context);
        try {
            var missing = assembly.run();
            if (!missing.isEmpty()) {
                return new Result(
                        State.NEEDS_FILES,
                        version,
                        String.join(", ", missing) + " was not pushed, or does not match the signed checksums",
                        missing);
            }
            staging.markVerified(assembly.parts());
            slot.requireFit(release, assembly.folder());
            new ReleaseNotes(machine).keep(release, sums, assembly.folder(), server);
            context.step("Writing version %s to the idle slot.".formatted(version));
        } catch (Cancellation.Cancelled e) {
            notes.cancel(version);
            throw e;
        }
        slot.write(version, server.isEmpty());
        notes.forgetCancelled();
        staging.clear();
        return waiting(version);
    }

    private Result asJob(Context job, IOFunction<Context, Result> work) throws IOException {
        return cancellation.run(job, context -> {
            try (var _ = state.lock()) {
                return work.apply(context);
            }
        });
    }

    private Result notingProblems(IOSupplier<Result> work) throws IOException {
        try {
            var result = work.get();
            if (result.state() != State.AVAILABLE) {
                notes.succeeded();
            }
            return result;
        } catch (Failure e) {
            notes.failed(e.problem());
            throw e;
        } catch (IOException e) {
            notes.failed(
                    IoErrors.isDiskFull(e)
                            ? "the data partition is full"
                            : IoErrors.asFailure(e).problem());
            throw e;
        }
    }

    private Channel readChannel(ReleaseServer server) throws IOException {
        var channel = server.channel(settings.channel(), release(running()));
        notes.channelWasRead();
        return schedule.applyTo(channel);
    }

    private boolean followsAChannel() throws IOException {
        return Keyring.isIn(machine) && machine.image().updateUrl().isPresent();
    }

    private ReleaseServer server() throws IOException {
        var keyring = Keyring.of(machine);
        var url = machine.image()
                .updateUrl()
                .orElseThrow(() -> new BadInput(
                        "this image was built with no update address",
                        "push a release to it: 1bit-os box HOST update FOLDER"));
        var ofImage = DurableFiles.read(machine.path(UpdateAddress.LOGIN_PATH));
        var login = settings.updateLogin()
                .map(own -> own.user() + ":" + own.password())
                .or(() -> ofImage);
        return new ReleaseServer(url, login, keyring);
    }

    private ReleaseName release(String version) {
        return new ReleaseName(machine.image().name(), machine.image().engine(), version);
    }

    private String running() {
        return machine.image().version();
    }

    private static Result waiting(String version) {
        return new Result(
                State.WAITING, version, "Version %s is installed, and waits for a restart.".formatted(version));
    }
}
