package onebit.os.agent.models;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import onebit.os.agent.fetch.Fetcher;
import onebit.os.agent.machine.Machine;
import onebit.os.api.ModelRequest;
import onebit.os.api.ModelSource;
import onebit.os.api.NewModel;
import onebit.os.base.BadInput;
import onebit.os.base.TextFile;
import onebit.os.disk.Layout;
import onebit.os.model.EngineOptions;
import onebit.os.model.Quantisation;
import onebit.os.model.SuggestedModel;
import org.apache.commons.lang3.StringUtils;

/** What an owner can choose from before any download, with what fits this box. It changes nothing. */
record ModelChoices(
        Machine machine, Fetcher fetcher, ModelStore store, Setups setups, ModelLocks locks, ModelAdder adder) {
    List<SuggestedModel> suggested() throws IOException {
        var file = machine.path(SuggestedModel.PATH);
        var rules = machine.engine().memory();
        var architectures = adder.architectures();
        // Allow a tenth more than the weights, which leaves room for a useful context.
        long memory = (setups.memory().usable(rules) - rules.workingMib() * Layout.MIB) * 10 / 11;
        long most = Math.min(memory, machine.freeSpace() - Layout.DATA_RESERVE);
        var present =
                store.list().stream().flatMap(model -> model.source().stream()).toList();
        return SuggestedModel.parse(file, TextFile.read(file)).stream()
                .filter(model ->
                        model.size() <= most && model.architecture().stream().allMatch(architectures::has))
                .filter(model -> !present.contains(model.source()))
                .toList();
    }

    List<ModelRequest.Choice> choices(ModelSource from) throws IOException {
        if (!from.source().startsWith("hf:")) {
            var model = fetcher.find(from);
            return List.of(choice(
                    model,
                    new Quantisation(
                            model.name(), from.source(), model.contents().weights()),
                    true));
        }
        var all = fetcher.quantisations(from);
        boolean namesOne = StringUtils.countMatches(from.source(), ':') > 1;
        // One header is enough: it gives the KV cache's size, which is the same for each quantisation.
        var sample = fetcher.find(
                namesOne || all.isEmpty()
                        ? from
                        : new ModelSource(all.getFirst().source(), from.name(), from.sha256(), from.token()));
        var choices = new ArrayList<ModelRequest.Choice>();
        for (var one : all) {
            boolean asked = namesOne
                    && one.size() == sample.contents().weights()
                    && one.name().equals(sample.name());
            choices.add(choice(sample, asked ? new Quantisation(one.name(), from.source(), one.size()) : one, asked));
        }
        return choices;
    }

    private ModelRequest.Choice choice(NewModel sample, Quantisation one, boolean asked) throws IOException {
        adder.architectures().require(sample.name(), sample.header().architecture());
        var contents = sample.contents().withWeights(one.name(), one.size());
        var refusal = Optional.<String>empty();
        try {
            setups.fitting(contents, EngineOptions.DEFAULT, Optional.empty());
            locks.requireRoom(one.name(), contents.size());
        } catch (BadInput e) {
            refusal = Optional.of(e.problem());
        }
        var setup =
                setups.plan(contents, EngineOptions.DEFAULT, Optional.empty()).setup();
        return new ModelRequest.Choice(one.name(), one.source(), contents.size(), asked, setup, refusal);
    }
}
