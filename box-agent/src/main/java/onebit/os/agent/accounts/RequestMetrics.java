package onebit.os.agent.accounts;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;

/** The metrics of requests. Key names are left out, since any key may read the metrics. */
final class RequestMetrics {
    /** Further models share one label, so that adding and removing models cannot grow /metrics without limit. */
    static final int MOST_MODELS = 100;

    /** No model can have this name. */
    private static final String OTHERS = "(others)";

    private final Map<String, OfModel> models = new TreeMap<>();
    private final Map<String, Integer> waiting = new HashMap<>();
    private final Map<Series, Long> requests = new LinkedHashMap<>();

    private record Series(String model, String route, int status) {}

    private static final class OfModel {
        final Histogram firstToken = new Histogram();
        final Histogram whole = new Histogram();
        long inputTokens;
        long outputTokens;
    }

    synchronized void add(Accounts.Finished request) {
        var name = labelOf(request.model());
        requests.merge(new Series(name, request.route(), request.status()), 1L, Long::sum);
        if (!name.isEmpty()) {
            var model = models.computeIfAbsent(name, _ -> new OfModel());
            model.inputTokens += request.inputTokens();
            model.outputTokens += request.outputTokens();
            request.firstToken().ifPresent(model.firstToken::add);
            model.whole.add(request.whole());
        }
    }

    synchronized void queueChanged(String model, int by) {
        var name = labelOf(model);
        models.computeIfAbsent(name, _ -> new OfModel());
        waiting.merge(name, by, Integer::sum);
    }

    private String labelOf(String model) {
        return model.isEmpty() || models.containsKey(model) || models.size() < MOST_MODELS ? model : OTHERS;
    }

    synchronized void writeTo(Exposition out) {
        out.family("requests_total", "counter", "Requests that have ended. Status 499 is a client that went away.");
        requests.forEach((series, count) -> out.sample(
                count, "model", series.model(), "route", series.route(), "status", String.valueOf(series.status())));
        out.family("input_tokens_total", "counter", "Tokens of prompts.");
        models.forEach((name, model) -> out.sample(model.inputTokens, "model", name));
        out.family("output_tokens_total", "counter", "Tokens of answers.");
        models.forEach((name, model) -> out.sample(model.outputTokens, "model", name));
        out.family("time_to_first_token_seconds", "histogram", "From the arrival of a stream's request.");
        models.forEach((name, model) -> model.firstToken.writeTo(out, name));
        out.family("request_duration_seconds", "histogram", "From the arrival of a request to its end.");
        models.forEach((name, model) -> model.whole.writeTo(out, name));
        out.family("queued_requests", "gauge", "Requests that wait for a model.");
        models.keySet().forEach(name -> out.sample(waiting.getOrDefault(name, 0), "model", name));
    }
}
