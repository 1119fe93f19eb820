package onebit.os.api;

import java.util.Optional;
import onebit.os.base.BadInput;
import onebit.os.base.Sha256;
import onebit.os.model.Model;
import onebit.os.model.ModelSources;

/**
 * A model on the web.
 *
 * @param source its address, or hf:OWNER/REPO:QUANT
 * @param name what to call it, in place of its file's name
 * @param token for the hub, and sent to no other host
 */
public record ModelSource(String source, Optional<String> name, Optional<String> sha256, Optional<String> token) {
    public ModelSource {
        if (ModelSources.isLocal(source)) {
            throw new BadInput(
                    "the model's source is neither a web address nor a name on the hub",
                    "give an address that starts with https://, or hf:OWNER/REPO:QUANT");
        }
        name.ifPresent(Model::requireName);
        if (!sha256.stream().allMatch(Sha256.FORM.asMatchPredicate())) {
            throw new BadInput("the model's SHA-256 is invalid", "give 64 lower-case hex digits");
        }
        if (!token.stream().allMatch(given -> given.matches("[!-~]+"))) {
            throw new BadInput("the token has a space or a character that no token has", "give the token alone");
        }
    }

    public static ModelSource of(String source) {
        return new ModelSource(source, Optional.empty(), Optional.empty(), Optional.empty());
    }

    /** Without any secret. */
    @Override
    public String toString() {
        return ModelSources.shown(source);
    }
}
