package onebit.os.box;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import onebit.os.api.SettingsRequest;
import onebit.os.base.Failed;
import onebit.os.base.Failure;
import onebit.os.base.Progress;
import onebit.os.base.Task;
import onebit.os.base.TryLater;
import onebit.os.settings.SettingsChange;
import onebit.os.settings.SshKey;
import org.apache.commons.io.function.IOConsumer;

/** Changes a box's settings, and logs in again where the change must be confirmed. */
public record Reconfiguration(Box box) {
    /**
     * How long to retry the login, to allow for Wi-Fi and DHCP. It leaves the operator most of the box's deadline to
     * confirm another way.
     */
    private static final Duration PATIENCE = Duration.ofSeconds(90);

    public SettingsRequest.Plan plan(SettingsChange change) throws IOException {
        return box.call(new SettingsRequest.MakePlan(change));
    }

    /** {@code then} is called with the box at its address after the change. Returns a message for the operator. */
    public String apply(SettingsChange change, SettingsRequest.Plan plan, IOConsumer<Box> then) throws IOException {
        var request = new SettingsRequest.Apply(change, plan.id());
        if (plan.confirmBy().isEmpty()) {
            var said = box.call(request).text();
            then.accept(box);
            return said;
        }
        var login = plan.confirmBy().orElseThrow();
        try (var fresh = new FreshLogin(box.ssh(), login)) {
            // With a new address the answer never comes, and ssh takes most of a minute to notice.
            var applying = Task.start(() -> refusalOf(request));
            applying.finishesWithin(Duration.ofSeconds(10));
            try (var moved = new Box(confirm(fresh, plan, applying))) {
                then.accept(moved);
            }
        }
        return "Applied, and confirmed by a fresh login."
                + login.newAddress()
                        .map(address -> " The box is now at " + address + ".")
                        .orElse("");
    }

    private Optional<Failure> refusalOf(SettingsRequest.Apply request) throws IOException {
        try {
            box.call(request);
            return Optional.empty();
        } catch (TryLater _) {
            // The connection was lost, or another change came first. A confirmation will tell which.
            return Optional.empty();
        } catch (Failure e) {
            return Optional.of(e);
        }
    }

    private Ssh confirm(FreshLogin fresh, SettingsRequest.Plan plan, Task<Optional<Failure>> applying)
            throws IOException {
        var deadline = Instant.now().plus(PATIENCE);
        Progress.step(box.host() + ": logging in again, to confirm the change");
        while (true) {
            boolean answered = applying.finishesWithin(Duration.ZERO);
            var refusal = answered ? applying.await() : Optional.<Failure>empty();
            if (refusal.isPresent()) {
                throw refusal.orElseThrow();
            }
            try {
                return fresh.confirm(plan.id());
            } catch (FreshLogin.Refused e) {
                throw e.failure;
            } catch (Failure e) {
                boolean isFinal = answered && !(e instanceof TryLater) && fresh.hasOneRoute();
                if (isFinal || Instant.now().isAfter(deadline)) {
                    throw unconfirmed(e, plan);
                }
            }
            Task.sleep(Duration.ofSeconds(1));
        }
    }

    private Failed unconfirmed(Failure cause, SettingsRequest.Plan plan) {
        var login = plan.confirmBy().orElseThrow();
        return new Failed(
                "the change is not confirmed, so the box undoes it within %d minutes; %s"
                        .formatted(SettingsRequest.DEADLINE.toMinutes(), cause.problem()),
                "to keep it, run `1bit-os box %s config --confirm` before then, from a machine that can still log in; the box's host key is %s"
                        .formatted(
                                login.newAddress().orElse(box.host()),
                                SshKey.parse(login.hostKey()).fingerprint()));
    }

    public String confirmWhatWaits() throws IOException {
        return FreshLogin.confirmAt(box.ssh());
    }
}
