package onebit.os.modelcache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import onebit.os.base.Failure;
import onebit.os.base.Sha256;
import onebit.os.gguf.ProbeModel;
import onebit.os.model.Model;
import onebit.os.model.ModelSources;
import onebit.os.store.Store;
import onebit.os.testing.Cli;
import onebit.os.testing.FileServer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** How `try --model` and `run --model` get their files. */
class ModelFilesTest {
    private static final byte[] MODEL = ProbeModel.gguf();

    @TempDir
    Path work;

    private FileServer server;
    private Store store;

    @BeforeEach
    void start() throws IOException {
        Files.write(work.resolve("tiny.gguf"), MODEL);
        server = new FileServer(work);
        store = Store.open(work.resolve("cache"));
    }

    @AfterEach
    void stop() throws IOException {
        server.close();
        store.close();
    }

    private Model onWeb(Optional<Sha256> sha256) throws IOException {
        var found = ModelSources.find(server.address() + "tiny.gguf", Optional.empty(), sha256);
        return new Model(
                found.name(), found.source(), found.parts(), found.header(), Map.of("Authorization", "Bearer secret"));
    }

    @Test
    void aModelWithAHashResumesWithItsTokenAndIsFetchedOnce() throws IOException {
        var files = new ModelFiles(onWeb(Optional.of(Sha256.of(MODEL))), store);
        server.requests.clear();
        server.cuts.add(1 << 20);

        assertThat(files.toDownload()).isEqualTo(MODEL.length);
        assertThat(files.fetch().getFirst()).hasBinaryContent(MODEL);
        assertThat(files.fetch().getFirst()).hasBinaryContent(MODEL);

        assertThat(files.toDownload()).isZero();
        assertThat(server.requests).containsExactly("/tiny.gguf", "/tiny.gguf bytes=1048576-");
        assertThat(server.authorizations).containsExactly("Bearer secret", "Bearer secret");
    }

    @Test
    void aModelWithoutAHashIsFetchedWholeEachTimeAndMustHaveItsSize() throws IOException {
        var files = new ModelFiles(onWeb(Optional.empty()), store);
        server.cuts.add(1 << 20);

        assertThat(files.fetch().getFirst()).hasBinaryContent(MODEL);
        Files.writeString(work.resolve("tiny.gguf"), "another file");
        assertThatThrownBy(files::fetch).isInstanceOf(Failure.class).hasMessageContaining("changed on the way");
    }

    @Test
    void aWrongHashIsRefusedFromAnySource() throws IOException {
        var other = Optional.of(Sha256.of(new byte[1]));
        var local = ModelSources.find(work.resolve("tiny.gguf").toString(), Optional.empty(), other);

        assertThatThrownBy(new ModelFiles(local, store)::fetch).hasMessageContaining("does not have the SHA-256");
        assertThatThrownBy(new ModelFiles(onWeb(other), store)::fetch).hasMessageContaining("its SHA-256 is");
    }

    @Test
    void tryRefusesAWrongModelBeforeItBuilds() throws IOException {
        Files.writeString(work.resolve("page.gguf"), "<html>Sign in</html>");
        var cli = new Cli(work);

        cli.run("try", "--model", server.address() + "page.gguf").failed(2, "it is not a GGUF file");
        cli.run("try", "--model", "absent.gguf").failed(2, "there is no model file");
        cli.run("try", "--model", "hf:lab/chat:Q8_0", "--offline").failed(2, "--offline, and the model is on a server");
        cli.run("try", "--prompt", "Hello").failed(2, "add --model");
        cli.run("run", "--context", "512").failed(2, "add --model");
        assertThat(work.resolve("out")).doesNotExist();
    }
}
