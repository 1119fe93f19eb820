package onebit.os.agent.accounts;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import onebit.os.agent.testing.FakeHardware;
import onebit.os.agent.testing.TestBox;
import onebit.os.base.HostCommand;
import onebit.os.base.Io;
import onebit.os.base.Json;
import onebit.os.profile.BoxProfile;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Prometheus's own promtool judges each scrape. */
class MetricsTest {
    private final TestBox box = new TestBox().boot();
    private final Counters counters = new Counters(box.path("/"));

    MetricsTest() throws IOException {}

    @BeforeEach
    void describeTheImage() throws IOException {
        box.write(BoxProfile.PATH, Json.pretty(box.image));
    }

    @AfterEach
    void stop() throws IOException {
        counters.close();
        box.close();
    }

    private void finish(String model, int status, long firstTokenMillis) {
        counters.finished(new Accounts.Finished(
                "ann",
                model,
                "/v1/messages",
                status,
                10,
                3,
                Optional.of(Duration.ofMillis(firstTokenMillis)),
                Duration.ofHours(1)));
    }

    private List<String> scrape() throws IOException {
        var file = Files.writeString(box.path("/scrape"), counters.metrics());
        var result = HostCommand.run(List.of("sh", "-c", "promtool check metrics <\"$0\"", file.toString()), "sh");
        assertThat(result.errors()).as("what promtool says").isEmpty();
        assertThat(result.status()).isZero();
        return Files.readAllLines(file);
    }

    @Test
    void aNewBoxWithNoGpuHasItsVersionAndNoMadeUpFigure() throws IOException {
        assertThat(scrape())
                .contains("onebit_build_info{name=\"1bit-os\",version=\"1\",engine=\"stock\"} 1")
                .noneMatch(line -> line.contains("onebit_gpu_"));
    }

    @Test
    void requestsTokensTimesAndTheQueue() throws IOException {
        finish("coder", 200, 100);
        finish("coder", 200, 400);
        finish("", 404, 0);
        counters.queueChanged("large", 1);
        counters.queueChanged("large", 1);
        counters.queueChanged("large", -1);
        assertThat(scrape())
                .contains(
                        "onebit_requests_total{model=\"coder\",route=\"/v1/messages\",status=\"200\"} 2",
                        "onebit_requests_total{model=\"\",route=\"/v1/messages\",status=\"404\"} 1",
                        "onebit_input_tokens_total{model=\"coder\"} 20",
                        "onebit_output_tokens_total{model=\"coder\"} 6",
                        "onebit_time_to_first_token_seconds_bucket{model=\"coder\",le=\"0.05\"} 0",
                        "onebit_time_to_first_token_seconds_bucket{model=\"coder\",le=\"0.1\"} 1",
                        "onebit_time_to_first_token_seconds_bucket{model=\"coder\",le=\"0.5\"} 2",
                        "onebit_time_to_first_token_seconds_sum{model=\"coder\"} 0.5",
                        "onebit_request_duration_seconds_bucket{model=\"coder\",le=\"900.0\"} 0",
                        "onebit_request_duration_seconds_bucket{model=\"coder\",le=\"+Inf\"} 2",
                        "onebit_queued_requests{model=\"large\"} 1")
                .noneMatch(line -> line.contains("\"ann\""));
    }

    @Test
    void modelsLoadsMemoryAndTemperature() throws IOException {
        new FakeHardware(box).memory(128L << 30).gpu(120L << 30, 20L << 30, 512 << 20);
        var gpu = Io.list(box.path("/sys/bus/pci/drivers/amdgpu")).stream()
                .filter(Files::isDirectory)
                .findFirst();
        Files.writeString(
                Files.createDirectories(gpu.orElseThrow().resolve("hwmon/hwmon3"))
                        .resolve("temp1_input"),
                "61500\n");
        box.write("/var/lib/1bit/models/coder/coder.gguf", "");
        box.write("/var/lib/1bit/models/idle/idle.gguf", "");
        box.write("/run/1bit-engines/coder/host", "");
        box.write("/run/1bit/load-figures/loads/coder", "2");
        box.write("/run/1bit/load-figures/load_milliseconds/coder", "1500");
        assertThat(scrape())
                .contains(
                        "onebit_model_loaded{model=\"coder\"} 1",
                        "onebit_model_loaded{model=\"idle\"} 0",
                        "onebit_model_loads_total{model=\"coder\"} 2",
                        "onebit_model_load_seconds_total{model=\"coder\"} 1.5",
                        "onebit_memory_size_bytes " + (128L << 30),
                        "onebit_gpu_memory_used_bytes " + (20L << 30),
                        "onebit_gpu_temperature_celsius 61.5");
    }

    @Test
    void labelsStayTextAndAreLimitedInNumber() throws IOException {
        finish("a\"} 1\nforged{b=\"\\", 200, 0);
        for (int n = 0; n < 300; n++) {
            finish("m" + n, 200, 0);
        }
        assertThat(scrape())
                .noneMatch(line -> line.startsWith("forged"))
                .filteredOn(line -> line.startsWith("onebit_output_tokens_total"))
                .hasSize(RequestMetrics.MOST_MODELS + 1)
                .contains("onebit_output_tokens_total{model=\"(others)\"} 603");
    }
}
