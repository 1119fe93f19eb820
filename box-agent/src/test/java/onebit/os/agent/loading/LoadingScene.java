package onebit.os.agent.loading;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import onebit.os.agent.testing.BoxModels;
import onebit.os.agent.testing.FakeHardware;
import onebit.os.agent.testing.TestBox;
import onebit.os.agent.testing.TestLeases;
import onebit.os.api.ModelRequest;
import onebit.os.model.EngineOptions;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** A box whose models may take 10 GiB. Each model's name ends in the GiB that it takes, and "main4" is the default. */
abstract class LoadingScene {
    TestBox box;
    TestLeases gateway;

    @BeforeEach
    void start() throws IOException {
        box = new TestBox();
        var models = new BoxModels(box).equip().plant("main4", true);
        for (var name : List.of("a3", "b3", "c1", "big6", "huge9")) {
            models.plant(name, false);
        }
        new FakeHardware(box).device("cpu");
        box.write(BoxModels.STATE + "settings/memory-limit", "10G\n");
        box.boot().awaitJobs();
        for (var model : box.agent.models.list()) {
            box.call(taking(model.name(), Long.parseLong(model.name().replaceAll("\\D", ""))));
        }
        box.boot().awaitJobs();
        // It was loaded before all that a test does.
        box.time.sleep(Duration.ofSeconds(1));
        gateway = new TestLeases(box);
    }

    @AfterEach
    void stop() throws IOException {
        box.close();
    }

    static ModelRequest.Set taking(String name, long gibibytes) {
        return new ModelRequest.Set(
                name, new EngineOptions(Optional.empty(), List.of(), Optional.of(gibibytes << 30)), List.of());
    }

    static ModelRequest.Set set(String name, int context, String... more) {
        return new ModelRequest.Set(name, new EngineOptions(Optional.of(context), List.of(more)), List.of());
    }

    static ModelRequest.Alias alias(String pattern, String model) {
        return new ModelRequest.Alias(pattern, Optional.of(model));
    }

    void awaitClosed(String model) throws IOException {
        TestLeases.until(() -> ModelFlag.CLOSED.isOn(box.path("/"), model));
    }

    List<String> problems() {
        return box.agent.models.status().problems();
    }
}
