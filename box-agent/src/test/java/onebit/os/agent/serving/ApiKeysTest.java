package onebit.os.agent.serving;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import onebit.os.agent.testing.Mishap;
import onebit.os.agent.testing.TestBox;
import onebit.os.agent.testing.TestSettings;
import onebit.os.api.KeyRequest;
import onebit.os.base.Task;
import org.junit.jupiter.api.Test;

class ApiKeysTest {
    private static final String STORED = "/var/lib/1bit/settings/api-key";
    private static final String FIRST = "the-boxs-first-key";

    private static TestBox withItsOwnKey(TestBox box) throws IOException {
        box.write(STORED, FIRST + "\n");
        box.write(STORED + "-is-ours", "");
        return box.boot();
    }

    private static String shown(TestBox box) {
        return box.call(new KeyRequest.Show()).text();
    }

    @Test
    void aRotationIsWholeOrNothingAndItsKeyIsNeverForTheScreen() throws IOException {
        var printed = new AtomicReference<String>();
        new Mishap(
                        ApiKeysTest::withItsOwnKey,
                        box -> printed.set(box.call(new KeyRequest.Rotate()).text()),
                        (box, told) -> {
                            var key = shown(box);
                            assertThat(box.path(STORED)).hasContent(key);
                            assertThat(box.path("/run/1bit/api-key")).hasContent(key);
                            if (told == Mishap.Told.DONE) {
                                assertThat(key).isEqualTo(printed.get()).matches("[0-9a-f]{32}");
                            } else if (told == Mishap.Told.FAILED) {
                                assertThat(key).isEqualTo(FIRST);
                                assertThat(box.path(STORED + "-is-ours")).exists();
                            }
                            if (!key.equals(FIRST)) {
                                assertThat(box.path(STORED + "-is-ours")).doesNotExist();
                                assertThat(box.path(STORED + "-is-rotated")).exists();
                            }
                        })
                .atEveryStep();
    }

    @Test
    void afterRotationsAtOnceTheKeyIsOneThatWasPrinted() throws IOException {
        try (var box = withItsOwnKey(new TestBox())) {
            var printed = Task.awaitAll(IntStream.range(0, 8)
                    .mapToObj(_ ->
                            Task.start(() -> box.call(new KeyRequest.Rotate()).text()))
                    .toList());
            var key = shown(box);
            assertThat(printed).doesNotHaveDuplicates().contains(key);
            assertThat(shown(box.boot())).isEqualTo(key);
        }
    }

    @Test
    void anOwnersKeyIsNotMarkedAsTheBoxs() throws IOException {
        try (var box = withItsOwnKey(new TestBox())) {
            box.call(new KeyRequest.Rotate());
            new TestSettings(box).apply("api_key = 'an-owners-key'");
            assertThat(shown(box)).isEqualTo("an-owners-key");
            assertThat(box.path("/var/lib/1bit/settings")).isDirectoryNotContaining("glob:**/api-key-is-*");
            assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(box.path(STORED))))
                    .isEqualTo("rw-------");
        }
    }

    @Test
    void aShutApiIsNamedAndARotationOpensIt() throws IOException {
        try (var box = new TestBox()) {
            box.write(STORED, "");
            box.boot();
            assertThatThrownBy(() -> shown(box)).hasMessageContaining("the API refuses all requests");
            assertThat(box.agent.serving.status().problems())
                    .containsExactly("the API refuses all requests: the box has no key");
            box.call(new KeyRequest.Rotate());
            assertThat(box.agent.serving.status().problems()).isEmpty();
        }
    }
}
