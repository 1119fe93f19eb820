package onebit.os.agent.models;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import onebit.os.agent.testing.BoxModels;
import onebit.os.api.ModelFile;
import onebit.os.api.ModelRequest;
import onebit.os.api.ModelSource;
import onebit.os.api.Request;
import onebit.os.base.BadInput;
import onebit.os.base.Failed;
import onebit.os.base.TryLater;
import onebit.os.disk.Layout;
import onebit.os.gguf.GgufWriter;
import onebit.os.model.EngineOptions;
import org.apache.commons.io.function.IORunnable;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ModelAdderTest extends ModelScene {
    private void assertRefused(ThrowingCallable call, String... words) throws IOException {
        assertThatThrownBy(call).isInstanceOf(BadInput.class).hasMessageContainingAll(words);
        assertThat(models.list()).containsExactly("old in use");
        assertThat(box.engines.log).isEmpty();
        assertThat(problems()).isEmpty();
    }

    @Test
    void aBrokenDownloadGoesOnWhereItStoppedAndLeavesNoSecret() throws IOException {
        var model = onWeb("new");
        var address = model.files().getFirst().address().orElseThrow();
        var signed = withAddress(model.files().getFirst(), URI.create(address + "?signature=" + TOKEN));
        web.cuts.addAll(List.of(100, 50));
        box.fetcher.outages.set(10);

        box.call(add(withFile(model, signed)));

        assertThat(web.requests).containsExactly("/new.gguf", "/new.gguf bytes=100-", "/new.gguf bytes=150-");
        assertThat(web.authorizations).hasSize(3).containsOnly("Bearer " + TOKEN);
        assertThat(models.requireSound()).isEqualTo("new");
        assertThat(models.filesWith(TOKEN)).isEmpty();
        assertThat(box.engines.log).containsExactly("load new");
        var stored = box.call(new ModelRequest.ListModels()).getFirst();
        assertThat(stored.source()).contains(address.toString());
        assertThat(stored.files()).isEqualTo(model.files());
        assertThat(Files.getPosixFilePermissions(models.file("new")))
                .isEqualTo(PosixFilePermissions.fromString("rw-r--r--"));
    }

    @Test
    void aServerWithoutRangesStartsAgain() throws IOException {
        web.honoursRanges = false;
        web.cuts.add(100);
        box.call(add(onWeb("new")));
        assertThat(models.requireSound()).isEqualTo("new");
    }

    @Test
    void aNetworkThatStaysDownEndsTheJobAndKeepsWhatItHas() throws IOException {
        var model = onWeb("new");
        web.cuts.add(100);
        box.fetcher.beforeDownload = () -> box.fetcher.outages.set(web.requests.size());
        assertThatThrownBy(() -> box.call(add(model))).isInstanceOf(TryLater.class);
        assertThat(box.time.uptime()).isBetween(Duration.ofMinutes(20), Duration.ofMinutes(21));
        assertThat(models.list()).contains("new incomplete");
        assertThat(problems()).singleElement().asString().startsWith("adding the model new: cannot reach");
        assertThat(models.filesWith(TOKEN)).isEmpty();

        box.fetcher.beforeDownload = IORunnable.noop();
        box.call(add(model));
        assertThat(web.requests).last().isEqualTo("/new.gguf bytes=100-");
        assertThat(problems()).isEmpty();
    }

    @Test
    void otherBytesAreRefusedAndDeleted() throws IOException {
        var model = onWeb("new");
        Files.write(work.resolve("new.gguf"), BoxModels.gguf("NEW"));
        assertThatThrownBy(() -> box.call(add(model)))
                .hasMessage("new.gguf does not have the SHA-256 " + sha256Of("new"));
        Files.write(work.resolve("new.gguf"), new byte[9]);
        assertThatThrownBy(() -> box.call(add(model))).hasMessageMatching("new.gguf does not have \\d+ bytes");
        assertThat(box.path(STATE + "downloads/new/new.gguf")).doesNotExist();
        assertThat(models.requireSound()).isEqualTo("old");
    }

    @Test
    void wrongBytesFromAnEarlierTryAreFetchedAgain() throws IOException {
        var model = onWeb("new");
        box.call(new ModelRequest.Prepare(model, EngineOptions.DEFAULT));
        box.write(STATE + "downloads/new/new.gguf", "wrong");
        box.call(add(model));
        assertThat(web.requests).containsExactly("/new.gguf bytes=5-", "/new.gguf");
        assertThat(models.requireSound()).isEqualTo("new");
    }

    @Test
    void withNoHashAPartIsKeptOnlyForTheSameAddress() throws IOException {
        var model = onWeb("new");
        Function<String, ModelRequest.Prepare> prepare = query -> new ModelRequest.Prepare(
                withFile(
                        model,
                        new ModelFile(
                                "new.gguf",
                                99,
                                Optional.empty(),
                                Optional.of(web.address().resolve("get?" + query)))),
                EngineOptions.DEFAULT);
        box.call(prepare.apply("file=" + TOKEN));
        box.write(STATE + "downloads/new/new.gguf", "start");
        assertThat(models.filesWith(TOKEN)).isEmpty();
        assertThat(box.call(prepare.apply("file=" + TOKEN))).containsExactly(5L);
        assertThat(box.call(prepare.apply("file=other"))).containsExactly(0L);
    }

    @Test
    void anUploadIsResumedAndMustFitWhatWasPrepared() throws IOException {
        var gguf = BoxModels.gguf("new");
        var model = BoxModels.local("new", gguf);
        var file = model.files().getFirst();
        var prepare = new ModelRequest.Prepare(model, EngineOptions.DEFAULT);
        box.call(prepare);
        box.call(new ModelRequest.UploadFile("new", file, 0, 100), Arrays.copyOf(gguf, 100));
        var other = BoxModels.local("new", BoxModels.gguf("NEW")).files().getFirst();

        assertThatThrownBy(() -> box.call(add(model))).hasMessage("new.gguf was not completely uploaded");
        assertThatThrownBy(() -> box.call(new ModelRequest.UploadFile("new", file, 0, 1), new byte[1]))
                .isInstanceOf(TryLater.class);
        assertThatThrownBy(() -> box.call(new ModelRequest.UploadFile("new", other, 100, 1), new byte[1]))
                .isInstanceOf(TryLater.class);
        assertThatThrownBy(() -> box.call(use("new"))).hasMessage("new is not completely stored yet");
        assertThat(box.boot().call(prepare)).containsExactly(100L);
        assertThat(models.add("new", true).requireSound()).isEqualTo("new");
    }

    @Test
    void aFileOnTheBoxIsCopiedWithoutItsPadding() throws IOException {
        var model = BoxModels.local("new", BoxModels.gguf("new"));
        Files.write(box.path("/disk"), Arrays.copyOf(BoxModels.gguf("new"), 4096));
        box.call(add(withFile(model, withAddress(model.files().getFirst(), URI.create("file:///disk")))));
        assertThat(models.requireSound()).isEqualTo("new");
    }

    @Test
    void theBoxRefusesWhatItCannotLoadOrHoldBeforeAnyTransfer() throws IOException {
        var model = onWeb("new");
        var novel = BoxModels.local(
                "novel",
                new GgufWriter().put("general.architecture", "unheard-of").toBytes());
        var longContext = new EngineOptions(Optional.of(1 << 20), List.of());

        assertRefused(() -> box.call(new ModelRequest.Check(novel, EngineOptions.DEFAULT)), "architecture unheard-of");
        assertRefused(() -> box.call(new ModelRequest.AddFiles(model, longContext, true)), "129.3 GiB", "14.4 GiB");
        assertRefused(() -> box.call(use("old", 1 << 20)), "129.3 GiB");
        assertRefused(() -> box.call(add(onWeb("old"))), "called old already");
        box.files.freeSpace = Layout.DATA_RESERVE + model.size() - 1;
        assertRefused(() -> box.call(add(model)), "keeps 1.0 GiB for updates");
        assertThat(web.requests).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"", ".", "..", "../settings", "old/", "/", "probe", ".removed"})
    void aNameIsNeverAPath(String name) throws IOException {
        assertRefused(() -> box.call(new ModelRequest.Remove(name)), "has no model");
        assertRefused(() -> box.call(new ModelRequest.Hash(name)), "has no model");
        assertRefused(() -> BoxModels.local(name, BoxModels.gguf("new")), "invalid");
        assertThat(box.path(STATE + "settings")).exists();
    }

    @Test
    void thePageGetsNoRawOptionsAndNoLocalFiles() throws IOException {
        var source = ModelSource.of("hf:owner/repo");
        var raw = new EngineOptions(Optional.empty(), List.of("--threads", "1"));
        assertThat(Stream.of(new ModelRequest.Add(source, EngineOptions.DEFAULT, true), use("old", 512)))
                .allMatch(Request::allowedFromPage);
        assertThat(Stream.of(new ModelRequest.Add(source, raw, true), use("old", 512, "-v"), add(onWeb("new"))))
                .noneMatch(Request::allowedFromPage);
        assertRefused(() -> ModelSource.of("file:///models/a.gguf"), "neither a web address");
    }

    @Test
    void aModelThatDoesNotLoadIsStoredAndShownUntilItDoes() throws IOException {
        box.engines.failing.put("new", "tensor data is not within the file bounds");
        assertThatThrownBy(() -> models.add("new", true))
                .isInstanceOf(Failed.class)
                .hasMessageContainingAll("new did not load, and the earlier model serves again", "file bounds");
        assertThat(box.engines.log).doesNotContain("load probe");
        assertThat(models.requireSound()).isEqualTo("old");
        assertThat(problems()).singleElement().asString().startsWith("adding the model new: new did not load");

        box.engines.failing.clear();
        box.call(use("new"));
        assertThat(problems()).isEmpty();
        box.call(use("probe", 512));
        assertThat(models.requireSound()).isEqualTo("probe");
    }

    @Test
    void aModelWithNoRecordIsHashedOnRequest() throws IOException {
        assertThat(box.agent.models.list().getFirst().files().getFirst().sha256())
                .isEmpty();
        box.call(new ModelRequest.Hash("old"));
        assertThat(box.boot().agent.models.list().getFirst().files().getFirst().sha256())
                .contains(sha256Of("old"));

        Files.write(models.file("old"), new byte[7]);
        assertThat(box.agent.models.list().getFirst().files().getFirst().sha256())
                .isEmpty();
        box.write(STATE + "models/old/origin.json", "{\"files\": [nul");
        assertThat(models.list()).containsExactly("old in use");
    }

    @Test
    void removingNeedsNoFreeSpace() throws IOException {
        box.call(new ModelRequest.Prepare(onWeb("half"), EngineOptions.DEFAULT));
        box.power.fillAfter(0);
        box.call(new ModelRequest.Remove("half"));
        box.call(new ModelRequest.Remove("old"));
        assertThat(models.list()).isEmpty();
        assertThat(models.requireSound()).isEqualTo("probe");
    }
}
