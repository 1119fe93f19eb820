package onebit.os.agent.loading;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import onebit.os.agent.serving.Catalog;
import onebit.os.agent.testing.BoxModels;
import onebit.os.agent.testing.FakeHardware;
import onebit.os.agent.testing.Mishap;
import onebit.os.agent.testing.TestBox;
import onebit.os.api.ModelRequest;
import onebit.os.api.Request;
import onebit.os.base.BadInput;
import onebit.os.model.EngineOptions;
import onebit.os.model.ModelKind;
import org.apache.commons.io.file.PathUtils;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What an operator stores about how models are served. */
@Tag("slow")
class ServingCommandsTest extends LoadingScene {
    private static Catalog catalog(TestBox box) throws IOException {
        return Catalog.read(box.path("/"));
    }

    private static ModelRequest.Serving serving(TestBox box, String name) {
        return box.call(new ModelRequest.ListModels()).stream()
                .filter(model -> model.name().equals(name))
                .findFirst()
                .flatMap(ModelRequest.Stored::serving)
                .orElseThrow();
    }

    @Test
    void theListTellsTheDefaultFromWhatIsLoaded() {
        box.call(new ModelRequest.Pin("a3"));
        box.call(new ModelRequest.Unload("main4"));
        assertThat(new BoxModels(box).list()).contains("main4 in use", "a3 stored");
        assertThat(serving(box, "main4")).extracting("state", "byDefault").containsExactly("unloaded", true);
        assertThat(serving(box, "a3")).extracting("state", "pinned").containsExactly("loaded", true);
        assertThat(serving(box, "b3").setup().orElseThrow())
                .extracting("context", "memory")
                .containsExactly(2048L, 3L << 30);
    }

    @Test
    void pinsLeaveRoomForTheDefaultModel() {
        box.call(new ModelRequest.Pin("big6"));
        assertThatThrownBy(() -> box.call(new ModelRequest.Pin("c1")))
                .isInstanceOf(BadInput.class)
                .hasMessageEndingWith("big6 (6.0 GiB), main4 (4.0 GiB)");
        assertThatThrownBy(() -> box.call(taking("big6", 7))).isInstanceOf(BadInput.class);
        assertThatThrownBy(() -> box.call(new ModelRequest.Unload("big6"))).hasMessage("big6 is pinned");
        box.call(new ModelRequest.Unpin("big6"));
        box.call(new ModelRequest.Unload("big6"));
        assertThat(box.engines.log).containsExactly("load big6", "unload big6");
    }

    @Test
    void setKeepsWhatIsNotGivenAndLoadsOnlyToTestTheEnginesOptions() {
        box.call(set("a3", 512));
        assertThat(box.engines.log).isEmpty();
        box.call(set("a3", 512, "--threads", "1"));
        box.call(new ModelRequest.Use("a3", Optional.of(new EngineOptions(Optional.of(1024), List.of()))));
        assertThat(box.engines.optionsOf("a3")).containsExactly("--ctx-size", "1024", "--threads", "1");
        assertThat(serving(box, "a3").chosen().memory()).contains(3L << 30);

        box.call(new ModelRequest.Set("a3", EngineOptions.DEFAULT, List.of(ModelRequest.Set.Part.values())));
        assertThat(serving(box, "a3").chosen()).isEqualTo(EngineOptions.DEFAULT);
    }

    @Test
    void eachKindHasItsOwnDefault() throws IOException {
        box.call(set("a3", 512, "--embeddings"));
        box.call(set("b3", 512, "--embeddings"));
        box.call(new ModelRequest.Use("b3", Optional.empty()));
        assertThat(catalog(box).defaults()).isEqualTo(Map.of(ModelKind.CHAT, "main4", ModelKind.EMBEDDING, "b3"));

        box.call(new ModelRequest.Remove("b3"));
        assertThat(catalog(box).defaults()).isEqualTo(Map.of(ModelKind.CHAT, "main4", ModelKind.EMBEDDING, "a3"));
        assertThat(box.boot().engines.ready()).containsExactly("main4");
    }

    @Test
    void aSecondEmbeddingModelIsLoadedAndLeavesTheDefaultAlone() throws IOException {
        var embeds = new EngineOptions(Optional.of(512), List.of("--embeddings"));

        new BoxModels(box).add("old-vectors", embeds, true).add("new-vectors", embeds, true);

        assertThat(catalog(box).defaults()).containsEntry(ModelKind.EMBEDDING, "old-vectors");
        assertThat(box.engines.ready()).contains("new-vectors");
    }

    @Test
    void exactAliasesComeFirstAndThenTheLongestPattern() throws IOException {
        box.call(alias("*", "main4"));
        box.call(alias("claude-*", "a3"));
        box.call(alias("claude-*-haiku*", "c1"));
        box.call(alias("fast", "a3"));
        box.call(alias("fast", "c1"));
        box.call(new ModelRequest.Alias("*", Optional.empty()));
        assertThat(catalog(box).aliases())
                .containsExactly(
                        new Catalog.Alias("fast", "c1"),
                        new Catalog.Alias("claude-*-haiku*", "c1"),
                        new Catalog.Alias("claude-*", "a3"));

        assertThatThrownBy(() -> box.call(alias("b3", "a3"))).hasMessage("b3 is the name of a stored model");
        assertThatThrownBy(() -> box.call(alias("x", "../settings"))).isInstanceOf(BadInput.class);
        assertThatThrownBy(() -> box.call(new ModelRequest.Alias("fsat", Optional.empty())))
                .hasMessage("the box has no alias fsat");
        for (var bad : List.of("", "probe", "a\nb", "a b", "-x")) {
            assertThatThrownBy(() -> alias(bad, "a3")).hasMessageContaining("invalid as an alias");
        }

        assertThat(box.call(new ModelRequest.Remove("c1")).text()).endsWith("aliases: claude-*-haiku*, fast");
        assertThat(catalog(box).removed()).containsExactlyInAnyOrder("c1", "fast");
        new BoxModels(box).add("c1", false);
        assertThat(catalog(box).removed()).containsExactly("fast");
    }

    @Test
    void theCacheSeesEachChangeInsideAModelsFolder() throws IOException {
        for (var change : List.<Request<?>>of(
                new ModelRequest.Alias("fast", Optional.of("a3")),
                new ModelRequest.Pin("a3"),
                new ModelRequest.Unpin("a3"),
                taking("b3", 2),
                new ModelRequest.Alias("fast", Optional.empty()))) {
            try (var paths = Files.walk(box.path("/"))) {
                for (var folder : paths.filter(Files::isDirectory).toList()) {
                    Files.setLastModifiedTime(folder, FileTime.fromMillis(1));
                }
            }
            var cache = Catalog.cached(box.path("/"));
            var before = cache.current();
            assertThat(cache.current()).isSameAs(before);
            box.call(change);
            assertThat(cache.current()).as("%s", change).isEqualTo(catalog(box)).isNotEqualTo(before);
        }
    }

    // Quicker than having each of many boxes work the setups out.
    private void copyTo(TestBox other, String model) throws IOException {
        new BoxModels(other).equip();
        for (var folder : List.of("settings", "models/main4", "models/" + model)) {
            PathUtils.copyDirectory(
                    box.path(BoxModels.STATE + folder),
                    other.path(BoxModels.STATE + folder),
                    StandardCopyOption.COPY_ATTRIBUTES);
        }
        Files.createSymbolicLink(other.path(BoxModels.STATE + "model"), Path.of("models/main4"));
        new FakeHardware(other).device("cpu");
        other.boot();
    }

    @Test
    void theModelThatMadeRoomForOneThatFailsComesBackWhereverTheAgentDies() throws IOException {
        new Mishap(
                        other -> {
                            copyTo(other, "huge9");
                            other.engines.failing.put("huge9", "unknown tensor type");
                        },
                        other -> other.call(new ModelRequest.Load("huge9")),
                        (other, _) -> {
                            new BoxModels(other).requireSound();
                            assertThat(other.engines.ready()).containsExactly("main4");
                        })
                .killTheAgent();
    }

    @Test
    void aPinHappensWholeOrNotAtAll() throws IOException {
        new Mishap(other -> copyTo(other, "big6"), other -> other.call(new ModelRequest.Pin("big6")), (other, told) -> {
                    new BoxModels(other).requireSound();
                    if (told != Mishap.Told.NOTHING) {
                        assertThat(serving(other, "big6").pinned()).isEqualTo(told == Mishap.Told.DONE);
                    }
                })
                .atEveryStep();
    }

    @Test
    void anAliasThatMovesHasOneModel() throws IOException {
        new Mishap(
                        box -> {
                            new BoxModels(box).equip().plant("old", true).plant("new", false);
                            box.boot().awaitJobs().call(alias("fast", "old"));
                        },
                        box -> box.call(alias("fast", "new")),
                        (box, told) -> {
                            assertThat(catalog(box).aliases()).hasSize(1);
                            if (told != Mishap.Told.NOTHING) {
                                assertThat(catalog(box).aliases().getFirst().model())
                                        .isEqualTo(told == Mishap.Told.DONE ? "new" : "old");
                            }
                        })
                .atEveryStep();
    }
}
