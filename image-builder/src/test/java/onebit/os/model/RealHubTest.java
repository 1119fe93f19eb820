package onebit.os.model;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import onebit.os.base.BadInput;
import onebit.os.base.Download;
import onebit.os.base.Http;
import onebit.os.base.Io;
import onebit.os.base.Json;
import onebit.os.base.Sha256;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The hub's client against huggingface.co, on two small public repositories that have safetensors and no GGUF. */
class RealHubTest {
    private static final String CHAT = "HuggingFaceTB/SmolLM2-135M-Instruct";
    private static final String EMBEDDING = "sentence-transformers/all-MiniLM-L6-v2";

    private final HuggingFace hub = new HuggingFace(URI.create("https://huggingface.co/"), Optional.empty());

    @ParameterizedTest
    @ValueSource(strings = {CHAT, EMBEDDING})
    void theListingAgreesWithTheFileAndItsHeaders(String repository) throws IOException {
        var weights = hub.files(repository).get("model.safetensors");
        assertThat(weights.source().getPath()).matches("/" + repository + "/resolve/\\p{XDigit}{40}/model.safetensors");
        assertThat(weights.sha256()).isPresent();
        var page = URI.create(weights.source().toString().replace("/resolve/", "/blob/"));
        assertThat(hub.describe(hub.fileAddress(page))).isEqualTo(weights);

        // A safetensors file is the length of its header, that header, and then the tensors.
        long headerLength = Io.littleEndian(range(weights.source(), 0, 8)).getLong();
        long tensorsLength = Json.MAPPER
                .readTree(range(weights.source(), 8, headerLength))
                .valueStream()
                .mapToLong(tensor -> tensor.at("/data_offsets/1").asLong(0))
                .max()
                .orElseThrow();
        assertThat(weights.size()).isEqualTo(8 + headerLength + tensorsLength);
    }

    private static byte[] range(URI address, long from, long length) throws IOException {
        return Http.reading(address, Map.of("Range", "bytes=%d-%d".formatted(from, from + length - 1)), response -> {
            assertThat(response.isPartial()).isTrue();
            return response.body().readAllBytes();
        });
    }

    @Test
    void aSmallFileInAFolderHasNoHashAndItsDownloadResumes(@TempDir Path work) throws IOException {
        var files = hub.files(EMBEDDING);
        assertThat(files).doesNotContainKey("1_Pooling");
        var file = files.get("1_Pooling/config.json");
        assertThat(file.sha256()).isEmpty();
        assertThat(hub.describe(file.source()).sha256()).isEmpty();
        var bytes = Http.small(file.source(), 1 << 20, Map.of());
        assertThat(bytes).hasSize((int) file.size()).asString(UTF_8).contains("word_embedding_dimension");

        Files.write(work.resolve("file.part"), Arrays.copyOf(bytes, 50));
        var moved = new AtomicLong();
        new Download("the file", file.size(), Sha256.of(bytes), List.of(file.source()))
                .saveTo(work.resolve("file"), count -> moved.addAndGet(Math.abs(count)));
        assertThat(work.resolve("file")).hasBinaryContent(bytes);
        // A download that started again would have counted the kept bytes three times.
        assertThat(moved).hasValue(file.size());
    }

    @Test
    void aRepositoryWithNoGgufSaysSoAndWhatToDo() {
        assertThatThrownBy(() -> hub.find(CHAT + ":Q4_K_M"))
                .hasMessageContainingAll(CHAT + " has no GGUF model", "safetensors")
                .isInstanceOfSatisfying(
                        BadInput.class,
                        failure -> assertThat(failure.fix())
                                .contains("SmolLM2-135M-Instruct-GGUF", "convert_hf_to_gguf.py"));
    }
}
