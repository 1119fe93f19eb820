package onebit.os.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import onebit.os.base.BadInput;
import onebit.os.base.Http;
import onebit.os.base.Sha256;
import onebit.os.gguf.ProbeModel;
import onebit.os.testing.FileServer;
import onebit.os.testing.Shared;
import onebit.os.testing.TestModels;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ModelsTest {
    @TempDir
    Path work;

    @ParameterizedTest
    @ValueSource(strings = {"--host", "--port=1", "--api-key", "--api_key", "--ctx_size=9", "two\nlines"})
    void anOptionCannotUndoTheBoxsOwn(String option) {
        assertThatThrownBy(() -> new EngineOptions(Optional.empty(), List.of(option)))
                .isInstanceOf(BadInput.class);
    }

    @Test
    void anyPartOfASplitModelFindsThemAll() throws IOException {
        var parts = TestModels.split(ProbeModel.gguf(), work, "My Model");
        var model = ModelSources.file(parts.getLast());
        assertThat(model.name()).isEqualTo("My_Model");
        assertThat(model.parts())
                .extracting(Model.Part::name)
                .containsExactly("My_Model-00001-of-00002.gguf", "My_Model-00002-of-00002.gguf");
        Files.delete(parts.getLast());
        assertThatThrownBy(() -> ModelSources.file(parts.getFirst())).hasMessageContaining("00002-of-00002");
    }

    @Test
    void aQuantPicksItsFilesAtOneCommit() throws IOException {
        var files = work.resolve("files");
        var parts = TestModels.split(ProbeModel.gguf(), files.resolve("Q8_0"), "m-Q8_0");
        for (var name : List.of(
                "m-Q4_K_M.gguf",
                "m-UD-Q4_K_XL.gguf",
                "m-IQ4_XS.gguf",
                "mmproj-m-Q8_0.gguf",
                "mtp-m-Q8_0.gguf",
                "MTP/mtp-m-Q4_XS.gguf",
                "imatrix.gguf",
                "README.md")) {
            Shared.write(files.resolve(name), name);
        }
        TestModels.publishOnHub(work.resolve("hub"), "owner/repo", files);
        try (var server = new FileServer(work.resolve("hub"))) {
            var hub = new HuggingFace(server.address(), Optional.of("secret"));
            assertThat(hub.find("owner/repo:q8_0").parts())
                    .extracting(Model.Part::sha256)
                    .containsExactly(Optional.of(Sha256.of(parts.getFirst())), Optional.of(Sha256.of(parts.getLast())));
            assertThat(hub.find("owner/repo:Q4_K_XL")
                            .parts()
                            .getFirst()
                            .source()
                            .getPath())
                    .matches("/owner/repo/resolve/\\w{40}/m-UD-Q4_K_XL.gguf");
            assertThatThrownBy(() -> hub.find("owner/repo:Q4_XS"))
                    .hasMessageContainingAll("0 GGUF models", "m-IQ4_XS.gguf");
            assertThatThrownBy(() -> hub.find("owner/repo")).hasMessageContaining("4 GGUF models");
            assertThat(server.authorizations).containsOnly("Bearer secret");
        }
    }

    @Test
    void aLongListingIsReadToItsLastPageOnTheSameHost() throws IOException {
        Shared.write(work.resolve("files/README.md"), "");
        TestModels.publishOnHub(work.resolve("hub"), "owner/repo", work.resolve("files"));
        Shared.write(work.resolve("hub/second"), "[{\"type\": \"file\", \"size\": 7, \"path\": \"a b+c.gguf\"}]");
        try (var server = new FileServer(work.resolve("hub"))) {
            var hub = new HuggingFace(server.address(), Optional.empty());
            assertThatThrownBy(() -> hub.find("owner/repo:Q8_0")).hasMessage("owner/repo has no GGUF model");
            // A mirror passes the hub's own link on.
            server.headers.put(
                    server.requests.getLast(), Map.of("Link", "<http://127.0.0.1:1/second?cursor=x>; rel=\"next\""));
            var part = hub.find("owner/repo").parts().getFirst();
            assertThat(part.size()).isEqualTo(7);
            assertThat(part.source().getRawPath()).endsWith("/a%20b%2Bc.gguf");
        }
    }

    @Test
    void anAddressGetsItsHashFromTheHubAndNeverFromTheStorage() throws IOException {
        var hash = Sha256.of(Shared.write(work.resolve("file"), "bytes"));
        try (var server = new FileServer(work);
                var storage = new FileServer(work)) {
            var hub = new HuggingFace(server.address(), Optional.empty());
            storage.headers.put("/file", Map.of("ETag", '"' + "0".repeat(64) + '"'));
            server.headers.put("/file", Map.of("ETag", '"' + hash.hex() + '"'));
            server.headers.put("/linked", Map.of("X-Linked-ETag", '"' + hash.hex() + '"'));
            Stream.of("/linked", "/bare").forEach(path -> server.redirects.put(path, storage.address() + "file"));
            assertThat(hub.describe(server.address().resolve("file")).sha256()).contains(hash);
            assertThat(hub.describe(server.address().resolve("linked")).sha256())
                    .contains(hash);
            assertThat(hub.describe(server.address().resolve("linked")).size()).isEqualTo(5);
            assertThat(hub.describe(server.address().resolve("bare")).sha256()).isEmpty();
            assertThat(hub.describe(storage.address().resolve("file")).sha256()).isEmpty();
        }
    }

    @Test
    void aTokenDoesNotFollowARedirectToAnotherHost() throws IOException {
        Shared.write(work.resolve("file"), "bytes");
        try (var hub = new FileServer(work);
                var storage = new FileServer(work)) {
            hub.redirects.put("/model", storage.address() + "file");
            var face = new HuggingFace(hub.address(), Optional.of("secret"));
            assertThat(Http.small(hub.address().resolve("model"), 100, face.headersFor(hub.address())))
                    .asString()
                    .isEqualTo("bytes");
            assertThat(hub.authorizations).hasSize(1);
            assertThat(storage.authorizations).isEmpty();
            assertThat(face.headersFor(storage.address())).isEmpty();
        }
    }
}
