package onebit.os.release.weekly;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.Optional;
import okhttp3.MediaType;
import okhttp3.RequestBody;
import onebit.os.base.Failure;
import onebit.os.base.Json;
import onebit.os.base.Retries;
import onebit.os.base.WebClient;

/** Reports a run's result: calls the ping address after a success, and the webhook after a failure. */
final class Notifier {
    private Notifier() {}

    /** A call that fails changes nothing of the run's outcome. Returns what went wrong, without the address's path, which is a secret. */
    static Optional<String> tell(Settings settings, Report report) {
        var address = report.passed() ? settings.ping() : settings.webhook();
        if (address.isEmpty()) {
            return Optional.empty();
        }
        try {
            var request = WebClient.request(address.orElseThrow());
            if (!report.passed()) {
                var json = settings.secrets().hide(Json.pretty(report));
                request.post(RequestBody.create(json.getBytes(UTF_8), MediaType.get("application/json")));
            }
            Retries.SHARED
                    .call(address.orElseThrow(), () -> WebClient.successful(WebClient.send(request.build())))
                    .close();
            return Optional.empty();
        } catch (IOException | Failure e) {
            return Optional.of("The %s was not delivered: %s."
                    .formatted(report.passed() ? "success ping" : "webhook", e.getMessage()));
        }
    }
}
