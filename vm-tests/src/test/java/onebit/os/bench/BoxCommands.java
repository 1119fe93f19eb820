package onebit.os.bench;

import java.io.IOException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.commons.lang3.StringUtils;

/** The commands of `1bit-os box` and the API's routes, on a box that stores little and on one that stores much. */
record BoxCommands(Ours project, int runs) {
    private static final String TWENTY =
            IntStream.range(0, 20).mapToObj(n -> "box" + n).collect(Collectors.joining(","));

    /** Each round leaves the box as it was. */
    private static final List<String> COMMANDS = List.of(
            "status",
            "usage --days 365 --by day,key",
            "model list",
            "model add MODEL-FILE --name added",
            "model use model1",
            "model remove added",
            "model load model2",
            "model set model2 --context 512",
            "model pin model2",
            "model unpin model2",
            "model unload model2",
            "model set model2 --context auto",
            "model alias other model2",
            "model alias other --remove",
            "key add added",
            "key list",
            "key revoke added",
            "config --export",
            "jobs");

    /** A path, and after a space the body of a POST. */
    private static final List<String> ROUTES = List.of(
            "/health",
            "/metrics",
            "/v1/models",
            "/v1/models/model1",
            "/v1/completions {\"model\":\"model1\",\"prompt\":\"a\",\"max_tokens\":1}",
            "/box/v1/status",
            "/box/v1/status.words",
            "/box/v1/model.list",
            "/box/v1/model.suggested",
            "/box/v1/key.list",
            "/box/v1/job.list",
            "/box/v1/usage");

    List<Result> measure() throws IOException {
        var results = new ArrayList<Result>();
        try (var small = SandboxedBox.start(project.image, new SandboxedBox.Contents(2, 1, 1));
                var large = SandboxedBox.start(project.image, new SandboxedBox.Contents(100, 900, 365));
                var client = HttpClient.newBuilder()
                        .version(HttpClient.Version.HTTP_1_1)
                        .build()) {
            var boxes = List.of(small, large);
            results.addAll(inRounds(COMMANDS, "s", boxes, (box, command) -> time(box, "box0", command)));
            results.addAll(inRounds(ROUTES, "ms", boxes, (box, route) -> time(client, box, route)));
            results.add(besideSsh("box-status", small, "box0"));
            results.add(besideSsh("box-status-20", small, TWENTY));
        }
        return results;
    }

    private interface Timer {
        double time(SandboxedBox box, String step) throws IOException;
    }

    /** The second box takes the peer's place. The first round finds the box's code cold, and does not count. */
    private List<Result> inRounds(List<String> steps, String unit, List<SandboxedBox> boxes, Timer timer)
            throws IOException {
        var results = steps.stream()
                .map(step -> new Result(step, unit, new ArrayList<>(), new ArrayList<>()))
                .toList();
        for (int round = 0; round <= runs; round++) {
            for (var result : results) {
                double first = timer.time(boxes.getFirst(), result.name());
                double second = timer.time(boxes.getLast(), result.name());
                if (round > 0) {
                    result.ours().add(first);
                    result.peer().add(second);
                }
            }
        }
        return results;
    }

    /** The peer only logs in to the same boxes, all at once. */
    private Result besideSsh(String name, SandboxedBox box, String hosts) throws IOException {
        var script = "echo \"$1\" | tr , '\\n' | xargs -P 0 -I HOST ssh -F \"$0\" -l root HOST true";
        var logins = new ProcessBuilder("sh", "-c", script, box.sshConfig().toString(), hosts);
        return Result.interleaved(name, runs, _ -> time(box, hosts, "status"), _ -> Result.time(logins));
    }

    private double time(SandboxedBox box, String hosts, String command) throws IOException {
        var words = List.of(command.split(" ")).stream()
                .map(word -> word.equals("MODEL-FILE") ? box.modelFile() : word)
                .toArray();
        return project.time(ArrayUtils.addAll(new Object[] {"box", "-F", box.sshConfig(), hosts}, words));
    }

    private static double time(HttpClient client, SandboxedBox box, String route) throws IOException {
        var request = HttpRequest.newBuilder(box.api().resolve(StringUtils.substringBefore(route, ' ')))
                .header("X-Api-Key", box.adminKey());
        if (route.contains(" ")) {
            request.POST(HttpRequest.BodyPublishers.ofString(StringUtils.substringAfter(route, ' ')));
        }
        long start = System.nanoTime();
        var answer = client.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString())
                .join();
        if (answer.statusCode() != 200) {
            throw new IOException(route + " gave " + answer.statusCode() + ": " + answer.body());
        }
        return (System.nanoTime() - start) / 1e6;
    }
}
