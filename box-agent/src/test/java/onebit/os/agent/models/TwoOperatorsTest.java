package onebit.os.agent.models;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.Pipe;
import java.util.concurrent.CountDownLatch;
import onebit.os.agent.calls.Context;
import onebit.os.agent.calls.Dispatcher;
import onebit.os.agent.serving.DefaultModel;
import onebit.os.agent.testing.BoxModels;
import onebit.os.api.ModelRequest;
import onebit.os.api.ModelStatus;
import onebit.os.api.NewModel;
import onebit.os.api.Reply;
import onebit.os.base.Task;
import onebit.os.base.TryLater;
import onebit.os.disk.Layout;
import onebit.os.model.EngineOptions;
import org.junit.jupiter.api.Test;

class TwoOperatorsTest extends ModelScene {
    private final CountDownLatch downloading = new CountDownLatch(1);
    private final CountDownLatch release = new CountDownLatch(1);

    private Task<String> startHeldDownload(NewModel model) throws Exception {
        box.fetcher.beforeDownload = () -> {
            downloading.countDown();
            try {
                release.await();
            } catch (InterruptedException e) {
                throw Task.interrupted(e);
            }
        };
        var task = Task.start(() -> box.call(add(model)));
        downloading.await();
        return task;
    }

    @Test
    void anAddWaitsForTheOneThatIsLoading() throws IOException {
        box.engines.hold("a");
        var first = Task.start(() -> models.add("a", true));
        box.engines.awaitLoading("a");
        var second = Task.start(() -> models.add("b", true));
        until(() -> box.told.contains(new Reply.Step("waiting for other work on the models to end")));
        assertThat(DefaultModel.inUse(box.path("/"))).isEqualTo("old");

        box.engines.release("a");
        first.await();
        second.await();
        box.call(new ModelRequest.Remove("a"));

        assertThat(box.engines.log).containsExactly("load a", "load b", "unload a");
        assertThat(models.requireSound()).isEqualTo("b");
        box.boot();
        assertThat(models.requireSound()).isEqualTo("b");
    }

    @Test
    void aSecondAddOfOneNameIsRefusedAndTheFirstHasItsRoom() throws Exception {
        var model = onWeb("a");
        box.files.freeSpace = Layout.DATA_RESERVE + model.size() + 1;
        var first = startHeldDownload(model);

        assertThat(box.agent.models.status().downloads())
                .containsExactly(new ModelStatus.Transfer("a", 0, model.size()));
        assertThatThrownBy(() -> models.add("a", true))
                .isInstanceOf(TryLater.class)
                .hasMessage("the box is adding a already");
        assertThatThrownBy(() -> models.add("b", true)).hasMessageContaining("b needs");

        release.countDown();
        first.await();
        assertThat(models.requireSound()).isEqualTo("a");
    }

    @Test
    void removingAModelStopsItsDownload() throws Exception {
        var first = startHeldDownload(onWeb("a"));
        box.call(new ModelRequest.Remove("a"));

        assertThatThrownBy(first::await).hasMessage("another command stopped the box from adding a");
        assertThat(models.filesWith(TOKEN)).isEmpty();
        box.boot().awaitJobs();
        assertThat(models.list()).containsExactly("old in use");
    }

    @Test
    void anUploadWhoseConnectionHangsGivesWay() throws IOException {
        var gguf = BoxModels.gguf("a");
        var model = BoxModels.local("a", gguf);
        box.call(new ModelRequest.Prepare(model, EngineOptions.DEFAULT));
        var pipe = Pipe.open();
        try (var sink = pipe.sink()) {
            sink.write(ByteBuffer.wrap(gguf, 0, 100));
            var hanging = Task.start(() -> box.agent.dispatcher.answer(
                    new ModelRequest.UploadFile("a", model.files().getFirst(), 0, gguf.length),
                    Dispatcher.Caller.ROOT,
                    new Context() {
                        @Override
                        public void tell(Reply progress) {}

                        @Override
                        public InputStream body() {
                            return Channels.newInputStream(pipe.source());
                        }
                    }));
            until(() ->
                    box.agent.models.status().downloads().contains(new ModelStatus.Transfer("a", 100, gguf.length)));

            models.add("a", true);
            assertThat(hanging.await()).isInstanceOf(Reply.Problem.class);
        }
        assertThat(models.requireSound()).isEqualTo("a");
    }

    @Test
    void nothingIsSwitchedDuringATrial() throws IOException {
        models.plant("a", false);
        box.write("/run/1bit/trial", "");

        assertThatThrownBy(() -> box.call(use("a")))
                .isInstanceOf(TryLater.class)
                .hasMessageContaining("on trial");
        assertThatThrownBy(() -> box.call(new ModelRequest.Remove("old"))).isInstanceOf(TryLater.class);
        models.add("b", false);
        box.call(new ModelRequest.Remove("a"));

        assertThat(models.list()).containsExactly("b stored", "old in use");
        assertThat(box.engines.log).isEmpty();
    }
}
