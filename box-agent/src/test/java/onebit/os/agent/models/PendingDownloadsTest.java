package onebit.os.agent.models;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import onebit.os.agent.testing.BoxModels;
import onebit.os.agent.testing.TestBox;
import onebit.os.api.ModelRequest;
import onebit.os.api.ModelStatus;
import onebit.os.base.TryLater;
import org.junit.jupiter.api.Test;

/** What a version with no agent has left, in the form that its scripts wrote, and the setup folder's model. */
class PendingDownloadsTest extends ModelScene {
    private static final String MODEL_URL = STATE + "settings/model-url";

    /** A download that has its first 100 bytes. */
    static void leaveDownload(TestBox box, String name, URI address) throws IOException {
        var folder = STATE + "downloads/" + name + "/";
        var gguf = BoxModels.gguf(name);
        box.write(folder + "files", "%s %d %s.gguf %s\n".formatted(sha256Of(name), gguf.length, name, address));
        box.write(folder + "options", "--ctx-size\n8192\n");
        box.write(folder + "headers", "Authorization: Bearer " + TOKEN + "\n");
        for (var empty : List.of("use", "ready", "curl-error")) {
            box.write(folder + empty, "");
        }
        Files.write(box.path(folder + name + ".gguf"), Arrays.copyOf(gguf, 100));
        Files.setPosixFilePermissions(box.path(folder + "options"), PosixFilePermissions.fromString("rw-------"));
        Files.setPosixFilePermissions(box.path(folder), PosixFilePermissions.fromString("rwx------"));
    }

    @Test
    void aDownloadGoesOnWithItsTokenAndItsOptions() throws IOException {
        leaveDownload(box, "new", publish("new"));
        box.boot().awaitJobs();

        assertThat(web.requests).containsExactly("/new.gguf bytes=100-");
        assertThat(web.authorizations).containsExactly("Bearer " + TOKEN);
        assertThat(models.requireSound()).isEqualTo("new");
        assertThat(box.engines.optionsOf("new")).containsExactly("--ctx-size", "8192");
        assertThat(models.filesWith(TOKEN)).isEmpty();
        for (var path : List.of("models/new", "models/new/options")) {
            assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(box.path(STATE + path))))
                    .matches("rw.r-.r-.");
        }
    }

    @Test
    void oneThatFailsDoesNotStopOneFromTheSetupFolder() throws IOException {
        leaveDownload(box, "damaged", web.address());
        box.write(STATE + "downloads/damaged/files", "\0\0");
        leaveDownload(box, "gone", web.address().resolve("gone.gguf"));
        leaveDownload(box, "new", web.address());
        box.write(STATE + "downloads/new/files", "- - new.gguf " + publish("new") + "\n");
        box.boot().awaitJobs();

        assertThat(web.requests).last().isEqualTo("/new.gguf bytes=100-");
        assertThat(models.requireSound()).isEqualTo("new");
        assertThat(problems().toString()).contains("damaged's files is damaged", "gone.gguf: HTTP 404");
        assertThat(models.filesWith(TOKEN)).isEmpty();
        assertThat(box.path(STATE + "downloads/gone/ready")).doesNotExist();
    }

    @Test
    void anAddOfTheSameFileKeepsWhatAFailedDownloadHad() throws IOException {
        leaveDownload(box, "new", publish("new"));
        Files.delete(box.path(STATE + "downloads/new/ready"));
        box.write(STATE + "downloads/new/error", "new.gguf: curl: (7) Failed to connect\n");
        box.boot().awaitJobs();
        assertThat(problems()).containsExactly("adding the model new: new.gguf: curl: (7) Failed to connect");
        assertThat(models.filesWith(TOKEN)).isEmpty();

        box.call(add(onWeb("new")));
        assertThat(web.requests).containsExactly("/new.gguf bytes=100-");
        assertThat(problems()).isEmpty();
    }

    @Test
    void aModelWhoseLoadWasCutOffIsStoredAndSaysSo() throws IOException {
        models.plant("new", false);
        for (var empty : List.of("files", "use", "ready", "error")) {
            box.write(STATE + "models/new/" + empty, "");
        }
        box.boot().awaitJobs();
        assertThat(models.requireSound()).isEqualTo("old");
        assertThat(problems()).singleElement().asString().contains("new", "restarted while it was loading");
    }

    @Test
    void allStaysForTheOlderVersionUntilTheTrialIsOver() throws IOException {
        leaveDownload(box, "new", publish("new"));
        box.write(MODEL_URL, publish("other") + "\n");
        box.write("/run/1bit/trial", "");

        assertThatThrownBy(() -> box.call(new ModelRequest.CatchUp())).isInstanceOf(TryLater.class);
        assertThat(web.requests).isEmpty();
        assertThat(box.path(MODEL_URL)).exists();
        assertThat(models.filesWith(TOKEN)).hasSize(1);
        assertThat(box.agent.models.status().downloads()).containsExactly(new ModelStatus.Transfer("new", 100, 0));
    }

    @Test
    void theSetupFolderCanNameASplitModelOnTheHub() throws IOException {
        BoxModels.publishOnHub(work, "owner/repo", "m-Q8_0-00001-of-00002", "m-Q8_0-00002-of-00002");
        box.fetcher.hub = Optional.of(web.address());
        box.fetcher.outages.set(5);
        box.write(MODEL_URL, " hf:owner/repo:Q8_0 \r\n");

        var added = box.boot().awaitJobs().agent.models.list().getFirst();

        assertThat(added.name() + " " + added.state()).isEqualTo("m-Q8_0 in use");
        assertThat(added.source()).contains("hf:owner/repo:Q8_0");
        assertThat(added.files())
                .extracting(file -> file.sha256().orElseThrow())
                .containsExactly(sha256Of("m-Q8_0-00001-of-00002"), sha256Of("m-Q8_0-00002-of-00002"));
        assertThat(box.path(MODEL_URL)).doesNotExist();
    }

    @Test
    void aWrongAddressInTheSetupFolderIsShownUntilAModelIsAdded() throws IOException {
        box.write(MODEL_URL, web.address() + "typo.gguf?key=" + TOKEN);
        box.boot().awaitJobs().boot().awaitJobs();
        assertThat(web.requests).hasSize(1);
        assertThat(problems()).singleElement().asString().contains("model-url.txt", "typo.gguf: HTTP 404");
        assertThat(models.filesWith(TOKEN)).isEmpty();

        models.add("new", false);
        assertThat(problems()).isEmpty();
    }
}
