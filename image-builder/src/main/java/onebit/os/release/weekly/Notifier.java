package onebit.os.release.weekly;

import java.io.IOException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Optional;
import onebit.os.base.Json;
import onebit.os.base.Proxies;

/** Tells the outside of a run: the ping after a good one, the webhook after a bad one. */
final class Notifier {
    private Notifier() {}

    /** A call that fails changes nothing of the run's outcome. Returns what went wrong, without the address. */
    static Optional<String> tell(Settings settings, Report report) {
        var address = report.passed() ? settings.ping() : settings.webhook();
        if (address.isEmpty()) {
            return Optional.empty();
        }
        var request = HttpRequest.newBuilder(address.orElseThrow()).timeout(Duration.ofSeconds(30));
        if (!report.passed()) {
            request.header("Content-Type", "application/json")
                    .POST(HttpRequest.BodyPublishers.ofString(settings.secrets().hide(Json.pretty(report))));
        }
        var fault = "";
        try (var client = Proxies.clientFor(address.orElseThrow())
                .followRedirects(HttpClient.Redirect.NORMAL)
                .build()) {
            for (int attempt = 0; attempt < 3; attempt++) {
                Thread.sleep(Duration.ofSeconds(attempt));
                try {
                    int status = client.send(request.build(), HttpResponse.BodyHandlers.discarding())
                            .statusCode();
                    if (status / 100 == 2) {
                        return Optional.empty();
                    }
                    fault = "HTTP " + status;
                } catch (IOException e) {
                    fault = e.getClass().getSimpleName();
                }
            }
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
        return Optional.of(
                "The %s was not delivered: %s.".formatted(report.passed() ? "success ping" : "webhook", fault));
    }
}
