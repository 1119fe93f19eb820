package onebit.os.vmtests;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import onebit.os.base.Io;
import onebit.os.base.Json;
import onebit.os.testing.Cli;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.testcontainers.images.builder.Transferable;
import org.testcontainers.utility.MountableFile;
import tools.jackson.databind.JsonNode;

/** OpenAI's and Anthropic's official clients, on real models that the agent loads as they are asked for. */
class ApisTest {
    private static RootContainer box;

    @BeforeAll
    static void start() throws IOException {
        box = new RootContainer();
        box.start();
        store("chat", RealModel.CHAT.quantised("Q8_0"), "--ctx-size", "1024", "--threads", "1");
        store("embed", RealModel.EMBEDDING.gguf(), "--threads", "1");
        store("rank", RealModel.RERANKING.gguf(), "--threads", "1");
        // The model's own template has no place for tools.
        box.copyFileToContainer(Transferable.of(Io.resource(ApisTest.class, "tools.jinja")), "/tools.jinja");
        store(
                "tools",
                RealModel.CHAT.quantised("Q8_0"),
                "--ctx-size",
                "1024",
                "--threads",
                "1",
                "--chat-template-file",
                "/tools.jinja");
        box.shell("ln -s models/chat /var/lib/1bit/model");
        box.startAgent();
        // Their first load works out their kind, as `model add` would have.
        for (var name : List.of("embed", "rank")) {
            box.call("model.load", "{\"name\":\"%s\"}".formatted(name));
            box.call("model.unload", "{\"name\":\"%s\"}".formatted(name));
        }
    }

    @AfterAll
    static void stop() {
        box.close();
    }

    private static void store(String name, Path gguf, String... options) {
        box.store(name, MountableFile.forHostPath(gguf, 0644), options);
    }

    private static JsonNode run(String task) throws IOException {
        var node = new ProcessBuilder("node", "apis.js", box.api("").address().toString(), RootContainer.KEY, task);
        return Json.MAPPER.readTree(
                Cli.finish(node.directory(new File("clients")), "").succeeded().out());
    }

    private static long tokens(String metrics, String direction, String model) {
        var sample = Pattern.compile("onebit_%s_tokens_total\\{model=\"%s\"} (\\d+)".formatted(direction, model))
                .matcher(metrics);
        return sample.find() ? Long.parseLong(sample.group(1)) : 0;
    }

    @ParameterizedTest
    @ValueSource(strings = {"openai", "anthropic"})
    void eachRouteAnswersAndTheBoxCountsTheTokensThatTheClientWasToldOf(String client) throws IOException {
        var before = box.metrics();
        var told = run(client);
        var after = box.metrics();
        assertThat(told).isNotEmpty();
        for (var model : told.propertyNames()) {
            for (var direction : told.get(model).propertyNames()) {
                assertThat(tokens(after, direction, model) - tokens(before, direction, model))
                        .as("%s of %s", direction, model)
                        .isEqualTo(told.get(model).get(direction).asLong());
            }
        }
    }

    @Test
    void bothClientsGetCallsOfTools() throws IOException {
        run("tools");
        assertThat(tokens(box.metrics(), "output", "tools")).isPositive();
    }
}
