package onebit.os.agent.models;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.testing.BoxModels;
import onebit.os.agent.testing.Mishap;
import onebit.os.agent.testing.TestBox;
import onebit.os.api.JobRequest;
import onebit.os.api.ModelRequest;
import onebit.os.base.Io;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Each change to the models, with a power cut, the agent's death and a full disk at each of its steps. */
@Tag("slow")
class ModelMishapsTest extends ModelScene {
    @Test
    void aDownloadEndsAndTakesItsTokenWithIt() throws IOException {
        var model = onWeb("new");
        new Mishap(ModelScene::servingOld, box -> box.call(add(model)), (box, told) -> {
                    var models = new BoxModels(box);
                    var inUse = models.requireSound();
                    assertThat(models.filesWith(TOKEN)).isEmpty();
                    assertThat(models.list()).anyMatch(line -> line.startsWith("old "));
                    requireAsTold(box, told, inUse);
                })
                .atEveryStep();
    }

    // With no word to the operator, the job's own record says how it ended.
    private static void requireAsTold(TestBox box, Mishap.Told told, String inUse) {
        var jobs = box.agent.jobs.list();
        if (told == Mishap.Told.NOTHING) {
            assertThat(jobs).allMatch(job -> job.state() == JobRequest.State.DONE);
        }
        boolean done = told == Mishap.Told.DONE || (told == Mishap.Told.NOTHING && !jobs.isEmpty());
        assertThat(inUse).isEqualTo(done ? "new" : "old");
    }

    @Test
    void anUploadIsFinishedByRunningItAgain() throws IOException {
        new Mishap(ModelScene::servingOld, box -> new BoxModels(box).add("new", false), (box, told) -> {
                    var models = new BoxModels(box);
                    if (told != Mishap.Told.DONE
                            && !box.power.isFull()
                            && !models.list().contains("new stored")) {
                        models.add("new", false);
                    }
                    assertThat(models.requireSound()).isEqualTo("old");
                    assertThat(models.list().contains("new stored"))
                            .isEqualTo(told == Mishap.Told.DONE || !box.power.isFull());
                })
                .atEveryStep();
    }

    @Test
    void aSwitchTakesItsOptionsAlongOrChangesNothing() throws IOException {
        new Mishap(box -> servingOld(box).plant("new", false), box -> box.call(use("new", 512)), (box, told) -> {
                    var inUse = new BoxModels(box).requireSound();
                    requireAsTold(box, told, inUse);
                    assertThat(box.path(STATE + "models/new/options"))
                            .hasContent("--ctx-size\n" + (inUse.equals("new") ? 512 : 2048));
                })
                .atEveryStep();
    }

    @Test
    void optionsThatDoNotLoadAreNeverKept() throws IOException {
        new Mishap(
                        box -> servingOld(box).box().engines.badOptions.add("--wrong"),
                        box -> box.call(use("old", 512, "--wrong")),
                        (box, told) -> {
                            assertThat(told).isNotEqualTo(Mishap.Told.DONE);
                            assertThat(new BoxModels(box).requireSound()).isEqualTo("old");
                            assertThat(box.engines.optionsOf("old")).containsExactly("--ctx-size", "2048");
                        })
                .atEveryStep();
    }

    @Test
    void aModelIsRemovedWholeOrNotAtAll() throws IOException {
        new Mishap(ModelScene::servingOld, box -> box.call(new ModelRequest.Remove("old")), (box, told) -> {
                    assertThat(told).isNotEqualTo(Mishap.Told.FAILED);
                    new BoxModels(box).requireSound();
                    assertThat(Io.list(box.path(STATE + "models")))
                            .extracting(DurableFiles::nameOf)
                            .isSubsetOf(told == Mishap.Told.DONE ? List.of() : List.of("old"));
                })
                .atEveryStep();
    }

    @Test
    void theSetupFoldersModelIsNeverLost() throws IOException {
        var address = publish("new");
        new Mishap(
                        box -> servingOld(box).box().write(STATE + "settings/model-url", address + "\n"),
                        box -> box.call(new ModelRequest.CatchUp()),
                        (box, _) -> {
                            assertThat(new BoxModels(box).requireSound())
                                    .isIn(box.power.isFull() ? List.of("old", "new") : List.of("new"));
                            if (!box.power.isFull()) {
                                assertThat(box.path(STATE + "settings/model-url"))
                                        .doesNotExist();
                            }
                        })
                .atEveryStep();
    }

    @Test
    void anOlderVersionsDownloadEndsOrSaysWhyNot() throws IOException {
        var address = publish("new");
        new Mishap(
                        box -> PendingDownloadsTest.leaveDownload(
                                servingOld(box).box(), "new", address),
                        box -> box.call(new ModelRequest.CatchUp()),
                        (box, told) -> {
                            if (!box.power.isFull()) {
                                var models = new BoxModels(box);
                                // A full disk has no room for the reason.
                                if (!models.requireSound().equals("new") && told != Mishap.Told.FAILED) {
                                    assertThat(box.agent.models.status().problems())
                                            .isNotEmpty();
                                }
                                assertThat(models.list()).anyMatch(line -> line.startsWith("new "));
                                assertThat(models.filesWith(TOKEN)).isEmpty();
                            }
                        })
                .atEveryStep();
    }
}
