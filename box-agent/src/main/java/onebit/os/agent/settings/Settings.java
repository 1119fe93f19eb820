package onebit.os.agent.settings;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import onebit.os.agent.calls.Routes;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.machine.Journal;
import onebit.os.agent.machine.Machine;
import onebit.os.agent.serving.ApiKeys;
import onebit.os.agent.serving.Proxy;
import onebit.os.api.Message;
import onebit.os.api.SettingsRequest;
import onebit.os.api.SettingsRequest.Plan;
import onebit.os.api.SettingsStatus;
import onebit.os.base.Failed;
import onebit.os.base.Failure;
import onebit.os.base.Sha256;
import onebit.os.base.TryLater;
import onebit.os.settings.Setting;
import onebit.os.settings.SettingDifference;
import onebit.os.settings.SettingsChange;
import onebit.os.settings.SettingsFiles;
import org.apache.commons.io.function.IOSupplier;

/** Changes a running box's settings. A change that could cut the operator off is stored only once it is confirmed. */
public final class Settings {
    /** systemd-networkd and iwd give up the old address a moment after they were told to. */
    private static final Duration SETTLING = Duration.ofSeconds(2);

    private final Machine machine;
    private final SettingsFolder folder;
    private final UnconfirmedChange unconfirmed;
    private final SettingsInForce inForce;
    private final SettingsView view;

    private record Planned(Plan plan, Map<String, String> stored, Map<String, String> edits) {}

    public Settings(Machine machine, ApiKeys apiKeys, Proxy proxy) {
        this.machine = machine;
        folder = new SettingsFolder(machine);
        unconfirmed = new UnconfirmedChange(machine);
        inForce = new SettingsInForce(machine, apiKeys, proxy);
        view = new SettingsView(machine, folder, unconfirmed);
    }

    public void addTo(Routes routes) {
        routes.on(SettingsRequest.Read.class, (request, _) -> read(request.secrets()));
        routes.on(
                SettingsRequest.MakePlan.class,
                (request, _) -> plan(request.change()).plan());
        routes.on(SettingsRequest.Apply.class, (request, _) -> apply(request));
        routes.on(SettingsRequest.Confirm.class, (request, _) -> confirm(request));
        routes.on(SettingsRequest.Undo.class, (_, _) -> undo());
    }

    public SettingsStatus status() {
        return view.status();
    }

    /** Completes a change that was stored, and undoes an unconfirmed one that an agent did not finish applying. */
    public synchronized void recover() {
        try {
            folder.finish();
            var interrupted = inForce.interrupted();
            if (interrupted.isPresent()) {
                inForce.stored(interrupted.orElseThrow());
            }
        } catch (IOException | Failure e) {
            Journal.error("The last change of the settings was not applied: " + e.getMessage());
        }
    }

    /** Runs work during which no setting changes. */
    public synchronized <T> T whileUnchanged(IOSupplier<T> work) throws IOException {
        requireNoneWaits();
        return work.get();
    }

    private synchronized SettingsRequest.Current read(boolean secrets) throws IOException {
        return view.current(secrets);
    }

    private synchronized Planned plan(SettingsChange change) throws IOException {
        requireNoneWaits();
        new SettingsFit(machine).require(change);
        var stored = folder.read();
        var before = SettingsFiles.read(stored);
        var after = change.applyTo(before);
        var edits = SettingsFiles.edits(stored, change.values().keySet(), after);
        var differences = SettingDifference.between(before, after);
        var login = UnconfirmedChange.isNeededFor(edits)
                ? Optional.of(view.loginAfter(before, after))
                : Optional.<SettingsRequest.Login>empty();
        var id = Sha256.of(List.of(differences, login).toString().getBytes(UTF_8));
        return new Planned(
                new Plan(id.hex().substring(0, 16), differences, login), stored, SettingsFolder.withApiKeyRules(edits));
    }

    private synchronized Message apply(SettingsRequest.Apply request) throws IOException {
        var planned = plan(request.change());
        if (!planned.plan().id().equals(request.plan())) {
            throw new Failed("someone else has just changed the settings; nothing was done", "run the command again");
        }
        if (planned.edits().isEmpty()) {
            return new Message("Nothing to change.");
        }
        if (planned.plan().confirmBy().isEmpty()) {
            store(planned.edits());
            return new Message("Applied.");
        }
        applyUnconfirmed(planned);
        return new Message("In force for %d minutes, unless a fresh login confirms it."
                .formatted(SettingsRequest.DEADLINE.toMinutes()));
    }

    private void applyUnconfirmed(Planned planned) throws IOException {
        inForce.expectChangeOf(Set.of());
        try {
            inForce.startDeadline();
            unconfirmed.begin(planned.plan(), planned.stored(), planned.edits());
            inForce.unconfirmed(() -> {
                var login = planned.plan().confirmBy().orElseThrow();
                if (login.mayMove() || login.newAddress().isPresent()) {
                    machine.time().sleep(SETTLING);
                }
                unconfirmed.noteOpenConnections();
            });
        } catch (IOException e) {
            inForce.stored(Set.of());
            throw takenBack(e);
        }
    }

    private synchronized Message confirm(SettingsRequest.Confirm request) throws IOException {
        var change = unconfirmed.last().filter(last -> request.plan().stream().allMatch(last.plan()::equals));
        if (change.isEmpty() || !unconfirmed.waits()) {
            // The answer to an earlier confirmation may have been lost.
            if (change.isPresent() && isStored(change.orElseThrow().edits())) {
                return new Message("Confirmed.");
            }
            throw new Failed(
                    "no such change waits for its confirmation; if one did, the box has undone it",
                    "run `1bit-os box HOST config FILE` again");
        }
        if (!change.orElseThrow().predates(request.connection())) {
            throw new TryLater(
                    "this connection is older than the change, and so does not show that a login still works",
                    "run `1bit-os box HOST config --confirm`, which shares no connection");
        }
        store(change.orElseThrow().edits());
        return new Message("Confirmed.");
    }

    private boolean isStored(Map<String, String> edits) throws IOException {
        return folder.reverseOf(edits).equals(edits);
    }

    private synchronized Message undo() throws IOException {
        if (!unconfirmed.waits()) {
            return new Message("No change waits for its confirmation.");
        }
        inForce.expectChangeOf(Set.of());
        inForce.stored(Set.of());
        return new Message("Undone.");
    }

    private void store(Map<String, String> edits) throws IOException {
        var reverse = folder.reverseOf(edits);
        inForce.expectChangeOf(edits.keySet());
        try {
            folder.commit(edits);
        } catch (IOException e) {
            inForce.stored(Set.of());
            throw e;
        }
        try {
            inForce.stored(edits.keySet());
        } catch (IOException | Failure e) {
            folder.commit(reverse);
            inForce.stored(edits.keySet());
            throw takenBack(e);
        }
        tidyAfter(edits);
    }

    private void tidyAfter(Map<String, String> edits) throws IOException {
        SetupImport.forgetRefusals(machine);
        // Older versions leave a profile here for each network that the box was ever given, with its password.
        if (edits.containsKey(Setting.WIFI_SSID.file()) || edits.containsKey(Setting.WIFI_PASSWORD.file())) {
            DurableFiles.deleteTree(machine.path("/var/lib/iwd"));
        }
    }

    private static Failed takenBack(Exception cause) {
        return new Failed(
                "the change could not be applied, and was undone: " + cause.getMessage(),
                cause instanceof Failure failure
                        ? failure.fix()
                        : "`1bit-os box HOST logs -u '1bit-settings*'` says why",
                cause);
    }

    private void requireNoneWaits() {
        if (unconfirmed.waits()) {
            throw new TryLater(
                    "a change of the settings waits for its confirmation",
                    "run `1bit-os box HOST config --confirm` or `--undo`; otherwise the box undoes it in %d s"
                            .formatted(unconfirmed
                                    .last()
                                    .map(unconfirmed::secondsLeft)
                                    .orElse(0L)));
        }
    }
}
