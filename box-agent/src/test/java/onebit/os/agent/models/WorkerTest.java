package onebit.os.agent.models;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.channels.Channels;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import onebit.os.agent.fetch.DirectFetcher;
import onebit.os.agent.fetch.FetchClient;
import onebit.os.agent.fetch.FetchService;
import onebit.os.agent.fetch.Fetcher;
import onebit.os.agent.testing.BoxModels;
import onebit.os.api.ModelSource;
import onebit.os.api.NewModel;
import onebit.os.api.Wire;
import onebit.os.base.BadInput;
import onebit.os.base.HostCommand;
import onebit.os.base.Json;
import onebit.os.base.Sha256;
import onebit.os.base.TryLater;
import org.apache.commons.io.function.IOFunction;
import org.junit.jupiter.api.Test;

/** The worker behind its socket. */
class WorkerTest extends ModelScene {
    private Path socket() {
        return work.resolve("socket");
    }

    @Test
    void memoryDoesNotGrowWithAModel() throws IOException {
        var address = publish("large");
        var file = work.resolve("large.gguf");
        try (var sparse = new RandomAccessFile(file.toFile(), "rw")) {
            sparse.setLength(200 << 20);
        }
        var sha256 = Sha256.of(file).hex();

        var result = HostCommand.run(
                List.of(
                        System.getProperty("java.home") + "/bin/java",
                        "-Xmx32m",
                        "-XX:MaxDirectMemorySize=8m",
                        "-XX:+UseSerialGC",
                        "-XX:+ExitOnOutOfMemoryError",
                        "-cp",
                        System.getProperty("java.class.path"),
                        SmallHeap.class.getName(),
                        file.toString(),
                        address.toString(),
                        work.toString(),
                        sha256),
                "java");

        assertThat(result.output().lines()).as(result.errors()).containsExactly(sha256, sha256);
    }

    @Test
    void failuresCrossTheSocketAndABrokenBodyJustEnds() throws IOException {
        var address = publish("new");
        var client = new FetchClient(socket());
        assertThatThrownBy(() -> client.open(address, Map.of(), 0)).isInstanceOf(TryLater.class);

        try (var listening = SmallHeap.listen(socket())) {
            var service = new FetchService(work, new DirectFetcher(web.address()));
            SmallHeap.inBackground(() -> service.serve(listening, Duration.ofMinutes(1)));

            assertThatThrownBy(() -> client.find(ModelSource.of(address + ".not")))
                    .isInstanceOf(BadInput.class)
                    .hasMessageContaining("HTTP 404");
            assertThatThrownBy(() -> client.header(Files.writeString(work.resolve("page"), "<html>")))
                    .hasMessageContaining("not a GGUF file");
            web.cuts.add(30);
            try (var body = client.open(address, Map.of(), 10)) {
                assertThat(body.extent())
                        .isEqualTo(new Fetcher.Extent(10, Optional.of(Files.size(work.resolve("new.gguf")))));
                assertThat(body.bytes()).hasBinaryContent(Arrays.copyOfRange(BoxModels.gguf("new"), 10, 40));
            }
            try (var pastTheEnd = client.open(address, Map.of(), 1 << 20)) {
                assertThat(pastTheEnd.extent().start()).isZero();
            }
        }
    }

    @Test
    void anIdleWorkerEnds() throws IOException {
        try (var listening = SmallHeap.listen(socket())) {
            var service = new FetchService(work, new DirectFetcher(web.address()));
            assertThat(SmallHeap.inBackground(() -> service.serve(listening, Duration.ofMillis(1)))
                            .finishesWithin(Duration.ofMinutes(1)))
                    .isTrue();
        }
    }

    @Test
    void theAgentTakesNoLocalFileAndNoPathFromTheWorker() throws IOException {
        var model = onWeb("new");
        var honest = Json.MAPPER.writeValueAsString(Wire.result(model));
        var address = "\"address\":\"" + model.source();
        try (var listening = SmallHeap.listen(socket())) {
            IOFunction<String, NewModel> findWithAnswer = answer -> {
                SmallHeap.inBackground(() -> {
                    try (var channel = listening.accept()) {
                        Wire.readLine(new BufferedInputStream(Channels.newInputStream(channel)));
                        channel.write(UTF_8.encode(answer + "\n"));
                    }
                });
                return new FetchClient(socket()).find(ModelSource.of(model.source()));
            };

            assertThat(findWithAnswer.apply(honest)).isEqualTo(model);
            for (var wrong : List.of(
                    honest.replace(address, "\"address\":\"file:///var/lib/1bit/host-key"),
                    honest.replace("\"name\":\"new\"", "\"name\":\"../new\""),
                    honest.replace("\"name\":\"new.gguf\"", "\"name\":\"../new.gguf\""),
                    "{\"type\":\"result\",\"value\":null}",
                    "nonsense")) {
                assertThatThrownBy(() -> findWithAnswer.apply(wrong)).hasMessageContaining("invalid answer");
            }
        }
    }
}
