package onebit.os.agent.models;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import onebit.os.agent.machine.RealTime;
import onebit.os.agent.testing.BoxModels;
import onebit.os.agent.testing.TestBox;
import onebit.os.api.ModelFile;
import onebit.os.api.ModelRequest;
import onebit.os.api.NewModel;
import onebit.os.base.Sha256;
import onebit.os.model.EngineOptions;
import onebit.os.testing.FileServer;
import org.apache.commons.io.function.IOSupplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** What the tests of models share: a box that serves the model "old", and a web server. */
abstract class ModelScene {
    static final String TOKEN = "hf_the_token";
    static final String STATE = BoxModels.STATE;

    @TempDir
    Path work;

    FileServer web;
    TestBox box;
    BoxModels models;

    @BeforeEach
    void start() throws IOException {
        web = new FileServer(work);
        box = new TestBox();
        models = servingOld(box);
    }

    @AfterEach
    void stop() throws IOException {
        box.close();
        web.close();
    }

    static BoxModels servingOld(TestBox box) throws IOException {
        var models = new BoxModels(box).equip().plant("old", true);
        box.boot();
        return models;
    }

    /** Puts the model on the web server. */
    URI publish(String name) throws IOException {
        Files.write(work.resolve(name + ".gguf"), BoxModels.gguf(name));
        return web.address().resolve(name + ".gguf");
    }

    /** As the operator's program sends it, with a token. */
    NewModel onWeb(String name) throws IOException {
        var address = publish(name);
        var local = BoxModels.local(name, BoxModels.gguf(name));
        return new NewModel(
                name,
                address.toString(),
                List.of(withAddress(local.files().getFirst(), address)),
                local.header(),
                Map.of("Authorization", "Bearer " + TOKEN));
    }

    static ModelFile withAddress(ModelFile file, URI address) {
        return new ModelFile(file.name(), file.size(), file.sha256(), Optional.of(address));
    }

    static NewModel withFile(NewModel model, ModelFile file) {
        return new NewModel(model.name(), model.source(), List.of(file), model.header(), model.headers());
    }

    static ModelRequest.AddFiles add(NewModel model) {
        return new ModelRequest.AddFiles(model, EngineOptions.DEFAULT, true);
    }

    static ModelRequest.Use use(String name, int context, String... more) {
        return new ModelRequest.Use(name, Optional.of(new EngineOptions(Optional.of(context), List.of(more))));
    }

    static ModelRequest.Use use(String name) {
        return new ModelRequest.Use(name, Optional.empty());
    }

    static String sha256Of(String name) {
        return Sha256.of(BoxModels.gguf(name)).hex();
    }

    List<String> problems() {
        return box.agent.models.status().problems();
    }

    static void until(IOSupplier<Boolean> condition) throws IOException {
        assertThat(new RealTime().await(Duration.ofMinutes(1), condition)).isTrue();
    }
}
