package onebit.os.flash;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import onebit.os.model.EngineOptions;
import onebit.os.model.Model;
import onebit.os.modelcache.ModelFiles;
import onebit.os.settings.BoxConfig;
import onebit.os.settings.BoxSettings;
import onebit.os.settings.ModelRole;
import onebit.os.settings.Setting;
import onebit.os.settings.SettingsChange;
import onebit.os.settings.SshKey;
import onebit.os.settings.SshKeys;
import onebit.os.store.Store;

/**
 * What `flash` puts on a disk beside the image.
 *
 * @param options of those models that have their own, by name
 * @param roles of each model, by name
 */
public record FlashContents(
        BoxSettings settings, List<Model> models, Map<String, EngineOptions> options, Map<String, ModelRole> roles) {
    /** Reads only the models' headers. */
    public static FlashContents of(BoxConfig config) throws IOException {
        var settings = config.applyTo(BoxSettings.NONE);
        var models = new LinkedHashMap<String, Model>();
        var options = new HashMap<String, EngineOptions>();
        var roles = new HashMap<String, ModelRole>();
        for (var entry : config.models()) {
            var model = entry.find();
            var twin = models.putIfAbsent(model.name(), model);
            if (twin != null && !twin.parts().equals(model.parts())) {
                throw entry.clash(model.name());
            }
            roles.putIfAbsent(model.name(), entry.role());
            entry.options().ifPresent(own -> options.put(model.name(), own));
        }
        return new FlashContents(settings, List.copyOf(models.values()), options, roles);
    }

    public boolean usesTls() {
        return settings.get(Setting.TLS_CERTIFICATE).isPresent();
    }

    public boolean hasSshKeys() {
        return !settings.sshKeys().isEmpty();
    }

    public FlashContents withSshKeys(List<SshKey> keys) throws IOException {
        return new FlashContents(
                SettingsChange.NONE.with(Setting.SSH_KEYS, SshKeys.lines(keys)).applyTo(settings),
                models,
                options,
                roles);
    }

    public Optional<String> hostName() {
        return settings.get(Setting.HOSTNAME);
    }

    /** The models with their files on this host, and checked against their hashes. Downloads go to the cache. */
    public List<Model> fetchModels(Store store) throws IOException {
        var fetched = new ArrayList<Model>();
        for (var model : models) {
            var files = new ModelFiles(model, store).fetch().iterator();
            var parts = new ArrayList<Model.Part>();
            for (var part : model.parts()) {
                parts.add(new Model.Part(
                        part.name(), part.size(), part.sha256(), files.next().toUri()));
            }
            fetched.add(new Model(model.name(), model.source(), parts, model.header(), Map.of()));
        }
        return fetched;
    }
}
