package onebit.os.agent.status;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import onebit.os.agent.calls.Jobs;
import onebit.os.agent.calls.Routes;
import onebit.os.agent.machine.Machine;
import onebit.os.api.BoxStatus;
import onebit.os.api.ModelStatus;
import onebit.os.api.Said;
import onebit.os.api.ServingStatus;
import onebit.os.api.SettingsStatus;
import onebit.os.api.StatusRequest;
import onebit.os.api.UpdateStatus;
import onebit.os.base.Failure;
import onebit.os.base.IoErrors;
import org.apache.commons.io.function.IOSupplier;

/** Puts the box's state together from its parts. A part that fails becomes a problem, and the rest is still shown. */
public final class Status {
    private final Machine machine;
    private final Jobs jobs;
    private final Sensors sensors;
    private final Parts parts;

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
        this.sensors = sensors;
        this.parts = parts;
    }

    public void addTo(Routes routes) {
        var screen = new Screen(machine);
        routes.on(StatusRequest.Get.class, (_, _) -> read());
        routes.on(StatusRequest.DrawScreen.class, (_, _) -> {
            screen.draw(read());
            return new Said("");
        });
    }

    public BoxStatus read() {
        var reader = new HardwareReader(machine);
        var image = machine.image();
        var problems = new ArrayList<String>();
        attempt("the units", machine.systemd()::failedUnits, problems)
                .ifPresent(units -> units.forEach(unit -> problems.add("the unit %s has failed".formatted(unit))));
        attempt("the last trial", parts.trialProblems(), problems).ifPresent(problems::addAll);
        var addresses = attempt("the addresses", reader::addresses, problems).orElse(List.of());
        return new BoxStatus(
                new BoxStatus.Identity(
                        reader.hostName(), addresses, image.name(), image.version(), image.engine(), reader.bootId()),
                reader.read(),
                attempt("the sensors", sensors::read, problems),
                attempt("the API", parts.serving(), problems),
                attempt("the models", parts.models(), problems),
                attempt("the settings", parts.settings(), problems),
                attempt("updates", parts.updates(), problems),
                jobs.running(),
                problems);
    }

    private static <T> Optional<T> attempt(String what, IOSupplier<T> part, List<String> problems) {
        try {
            return Optional.of(part.get());
        } catch (IOException | RuntimeException e) {
            problems.add("cannot read the state of %s: %s".formatted(what, reason(e)));
            return Optional.empty();
        }
    }

    // The message of an exception that nobody expected may quote a secret.
    private static String reason(Exception exception) {
        return switch (exception) {
            case Failure failure -> failure.problem();
            case IOException e -> IoErrors.asFailure(e).problem();
            case UncheckedIOException e -> reason(requireNonNull(e.getCause()));
            default -> exception.getClass().getName();
        };
    }
}
