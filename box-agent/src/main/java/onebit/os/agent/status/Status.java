package onebit.os.agent.status;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import onebit.os.agent.calls.Jobs;
import onebit.os.agent.calls.Routes;
import onebit.os.agent.keys.OneTimeCodes;
import onebit.os.agent.machine.Machine;
import onebit.os.agent.machine.Systemd;
import onebit.os.api.BoxStatus;
import onebit.os.api.Message;
import onebit.os.api.ModelStatus;
import onebit.os.api.ServingStatus;
import onebit.os.api.SettingsStatus;
import onebit.os.api.StatusRequest;
import onebit.os.api.UpdateStatus;
import onebit.os.status.StatusText;
import onebit.os.status.UnitRestarts;
import org.apache.commons.io.function.IOSupplier;

/** Puts the box's state together from its parts. A part that fails or hangs becomes a problem, and the rest is still shown. */
public final class Status {
    private static final Duration PATIENCE = Duration.ofSeconds(30);
    private static final int RESTARTS_OF_A_LOOP = 3;

    private final Machine machine;
    private final Jobs jobs;
    private final StatusPart<List<String>> units;
    private final StatusPart<List<String>> trialProblems;
    private final StatusPart<List<String>> addresses;
    private final StatusPart<BoxStatus.Sensors> sensors;
    private final StatusPart<ServingStatus> serving;
    private final StatusPart<ModelStatus> models;
    private final StatusPart<SettingsStatus> settings;
    private final StatusPart<UpdateStatus> updates;

    /** Each is cheap, and takes no lock that long work holds. */
    public record Parts(
            IOSupplier<ServingStatus> serving,
            IOSupplier<ModelStatus> models,
            IOSupplier<SettingsStatus> settings,
            IOSupplier<UpdateStatus> updates,
            IOSupplier<List<String>> trialProblems) {}

    public Status(Machine machine, Jobs jobs, Sensors sensors, Parts parts) {
        this.machine = machine;
        this.jobs = jobs;
        this.sensors = new StatusPart<>("the sensors", sensors::read, PATIENCE);
        units = new StatusPart<>("the units", () -> unitProblems(machine.systemd()), PATIENCE);
        trialProblems = new StatusPart<>("the last trial", parts.trialProblems(), PATIENCE);
        addresses = new StatusPart<>("the addresses", new HardwareReader(machine)::addresses, PATIENCE);
        serving = new StatusPart<>("the API", parts.serving(), PATIENCE);
        models = new StatusPart<>("the models", parts.models(), PATIENCE);
        settings = new StatusPart<>("the settings", parts.settings(), PATIENCE);
        updates = new StatusPart<>("updates", parts.updates(), PATIENCE);
    }

    private static List<String> unitProblems(Systemd systemd) throws IOException {
        var problems = new ArrayList<String>();
        systemd.failedUnits().forEach(unit -> problems.add("the unit %s has failed".formatted(unit)));
        systemd.restarts().forEach((unit, count) -> {
            if (count >= RESTARTS_OF_A_LOOP) {
                problems.add("the unit %s has restarted %d times in the last %d minutes"
                        .formatted(unit, count, UnitRestarts.MINUTES));
            }
        });
        return problems;
    }

    public void addTo(Routes routes, OneTimeCodes codes) {
        var screen = new Screen(machine, codes);
        routes.on(StatusRequest.Get.class, (_, _) -> read());
        routes.on(StatusRequest.GetWithWords.class, (_, _) -> {
            var text = new StatusText(read());
            return new StatusRequest.WithWords(text.status(), text.health(), text.rows(), text.problems());
        });
        routes.on(StatusRequest.DrawScreen.class, (_, _) -> {
            screen.draw(read());
            return new Message("");
        });
    }

    public BoxStatus read() {
        var unitsNow = units.start();
        var trialNow = trialProblems.start();
        var addressesNow = addresses.start();
        var sensorsNow = sensors.start();
        var servingNow = serving.start();
        var modelsNow = models.start();
        var settingsNow = settings.start();
        var updatesNow = updates.start();

        var reader = new HardwareReader(machine);
        var image = machine.image();
        var problems = new ArrayList<String>();
        unitsNow.await(problems).ifPresent(problems::addAll);
        trialNow.await(problems).ifPresent(problems::addAll);
        return new BoxStatus(
                new BoxStatus.Identity(
                        reader.hostName(),
                        addressesNow.await(problems).orElse(List.of()),
                        image.name(),
                        image.version(),
                        image.engine(),
                        reader.bootId()),
                reader.read(),
                sensorsNow.await(problems),
                servingNow.await(problems),
                modelsNow.await(problems),
                settingsNow.await(problems),
                updatesNow.await(problems),
                jobs.running(),
                problems);
    }
}
