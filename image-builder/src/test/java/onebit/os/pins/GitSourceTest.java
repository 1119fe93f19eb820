package onebit.os.pins;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.Base64;
import java.util.List;
import java.util.zip.GZIPInputStream;
import onebit.os.base.Io;
import onebit.os.testing.Shared;
import onebit.os.testing.TestStack;
import onebit.os.testing.TestTags;
import onebit.os.tree.HostFolder;
import org.apache.commons.io.FileUtils;
import org.apache.sshd.common.config.keys.KeyUtils;
import org.apache.sshd.common.config.keys.PublicKeyEntry;
import org.apache.sshd.common.config.keys.writer.openssh.OpenSSHKeyPairResourceWriter;
import org.apache.sshd.common.keyprovider.KeyPairProvider;
import org.apache.sshd.server.SshServer;
import org.apache.sshd.server.command.AbstractCommandSupport;
import org.eclipse.jgit.transport.PacketLineOut;
import org.eclipse.jgit.transport.RefAdvertiser;
import org.eclipse.jgit.transport.UploadPack;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class GitSourceTest {
    @TempDir
    Path work;

    private TestStack stack;

    @BeforeEach
    void start() throws IOException {
        stack = new TestStack(work);
        for (int i = 0; i < 40; i++) {
            stack.fork.commit("Old " + i);
        }
        stack.pinHeads();
        stack.cli.env("HOME", work).env("ONEBIT_OS_CACHE", work.resolve("cache"));
    }

    @Test
    void aCommitThatWasFetchedNeedsNoRemote() throws IOException {
        stack.fork.commit("Second");
        var tip = stack.fork.commit("Third");
        var pin = Pins.read(stack.definition()).get(PinName.LLAMA_CPP);
        try (var offline = new GitSource(pin, work.resolve("git"), true)) {
            assertThatThrownBy(() -> offline.require(tip)).hasMessageContaining("--offline");
        }
        try (var source = new GitSource(pin, work.resolve("git"), false)) {
            source.require(tip);
        }
        var seal = work.resolve("git/git/.seal");
        Files.setLastModifiedTime(seal, FileTime.fromMillis(0));
        var files = HostFolder.read(stack.fork.folder);
        Io.deleteTree(stack.fork.folder);
        try (var offline = new GitSource(pin, work.resolve("git"), true)) {
            assertThat(offline.files(tip, _ -> true)).isEqualTo(files);
        }
        assertThat(Files.getLastModifiedTime(seal).toMillis()).isZero();
    }

    @Test
    void httpTakesItsLoginFromNetrc() throws IOException {
        var server = HttpServer.create(
                new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0), 0, "/", this::serveFork);
        server.start();
        try {
            stack.project
                    .replace(
                            Pins.FILE,
                            "../llama.cpp",
                            "http://127.0.0.1:%d/fork.git"
                                    .formatted(server.getAddress().getPort()))
                    .commit("HTTP");
            Shared.write(work.resolve(".netrc"), "machine 127.0.0.1 login me password wrong-one\n");
            assertThat(stack.cli
                            .run("bump", "llama.cpp")
                            .failed(1, "cannot fetch llama.cpp", ".netrc")
                            .err())
                    .doesNotContain("wrong-one");
            Shared.write(work.resolve(".netrc"), "machine 127.0.0.1 login me password right\n");
            assertFetchesOnlyWhatItNeeds();
            assertFollowsTags();
        } finally {
            server.stop(0);
        }
    }

    /** A first bump stays shallow, and later ones deepen the cache until every commit is counted. */
    private void assertFetchesOnlyWhatItNeeds() throws IOException {
        for (int count : List.of(3, 70, 40)) {
            for (int i = 0; i < count; i++) {
                stack.fork.commit("Step " + i);
            }
            assertThat(stack.cli.run("bump", "llama.cpp").succeeded().out())
                    .contains("llama.cpp: %d commits".formatted(count))
                    .doesNotContain("rewritten");
            assertThat(stack.pinned(PinName.LLAMA_CPP)).isEqualTo(stack.fork.head());
            if (count == 3) {
                assertThat(FileUtils.listFiles(work.resolve("cache/git").toFile(), null, true))
                        .anyMatch(file -> file.getName().equals("shallow") && file.length() > 0);
            }
        }
    }

    /** From an empty cache, to an annotated tag that is on no branch. */
    private void assertFollowsTags() throws IOException {
        var first = TestTags.tag(stack.fork, "v1.0", true);
        stack.project
                .replace(Pins.FILE, "fork.git\"\nbranch = \"main\"", "fork.git\"\ntag = \"v1.0\"")
                .commit("Track tags");
        for (int i = 0; i < 39; i++) {
            stack.fork.commit("Step " + i);
        }
        var second = TestTags.release(stack.fork, "v1.1");
        stack.fork.resetTo(first);
        Io.deleteTree(work.resolve("cache/git"));
        assertThat(stack.cli.run("bump", "llama.cpp").succeeded().out())
                .contains("llama.cpp: 40 commits")
                .doesNotContain("was moved", "drops");
        assertThat(stack.pinned(PinName.LLAMA_CPP)).isEqualTo(second);
    }

    private void serveFork(HttpExchange exchange) throws IOException {
        try (exchange) {
            var login = "Basic " + Base64.getEncoder().encodeToString("me:right".getBytes(UTF_8));
            if (!login.equals(exchange.getRequestHeaders().getFirst("Authorization"))) {
                exchange.getResponseHeaders().set("WWW-Authenticate", "Basic realm=\"git\"");
                exchange.sendResponseHeaders(401, -1);
                return;
            }
            boolean listing = exchange.getRequestMethod().equals("GET");
            boolean zipped = "gzip".equals(exchange.getRequestHeaders().getFirst("Content-Encoding"));
            exchange.getResponseHeaders()
                    .set("Content-Type", "application/x-git-upload-pack-" + (listing ? "advertisement" : "result"));
            exchange.sendResponseHeaders(200, 0);
            stack.fork.git(git -> {
                try (var upload = new UploadPack(git.getRepository())) {
                    upload.setBiDirectionalPipe(false);
                    upload.setExtraParameters(List.of("version=2"));
                    if (listing) {
                        upload.sendAdvertisedRefs(new RefAdvertiser.PacketLineOutRefAdvertiser(
                                new PacketLineOut(exchange.getResponseBody())));
                    } else {
                        upload.upload(
                                zipped ? new GZIPInputStream(exchange.getRequestBody()) : exchange.getRequestBody(),
                                exchange.getResponseBody(),
                                null);
                    }
                    return git;
                }
            });
        }
    }

    @Test
    void sshTakesTheUsersKeyAndOnlyAKnownHost() throws Exception {
        var host = KeyUtils.generateKeyPair(KeyPairProvider.SSH_ED25519, 256);
        var user = KeyUtils.generateKeyPair(KeyPairProvider.SSH_ED25519, 256);
        try (var server = SshServer.setUpDefaultServer();
                var key = Files.newOutputStream(
                        Files.createDirectory(work.resolve(".ssh")).resolve("id_ed25519"))) {
            OpenSSHKeyPairResourceWriter.INSTANCE.writePrivateKey(user, "", null, key);
            server.setHost("127.0.0.1");
            server.setKeyPairProvider(KeyPairProvider.wrap(host));
            server.setPublickeyAuthenticator((_, offered, _) -> KeyUtils.compareKeys(offered, user.getPublic()));
            server.setCommandFactory((_, command) -> new UploadFork(command));
            server.start();
            stack.project
                    .replace(Pins.FILE, "../llama.cpp", "ssh://git@127.0.0.1:%d/fork.git".formatted(server.getPort()))
                    .commit("SSH");

            stack.cli.run("bump", "llama.cpp").failed(1, "cannot fetch llama.cpp");
            Shared.write(
                    work.resolve(".ssh/known_hosts"),
                    "[127.0.0.1]:%d %s\n".formatted(server.getPort(), PublicKeyEntry.toString(host.getPublic())));
            assertFetchesOnlyWhatItNeeds();
            assertFollowsTags();
        }
    }

    private final class UploadFork extends AbstractCommandSupport {
        UploadFork(String command) {
            super(command, null);
        }

        @Override
        public void run() {
            try {
                onExit(stack.fork.git(git -> {
                    try (var upload = new UploadPack(git.getRepository())) {
                        upload.upload(getInputStream(), getOutputStream(), getErrorStream());
                        return 0;
                    }
                }));
            } catch (IOException _) {
                onExit(1);
            }
        }
    }
}
