# Continues a text with distilgpt2, one token at a time.
# Run it where export_gpt2.py has saved its files, in a project that `torchart install` has set up.
using LibTorchCApi

function generate(model, tokens, past, count)
    return map(1:count) do _
        # The past holds what the model has read, so after the prompt it gets only the newest token.
        scores, past = no_grad(() -> model(tokens, past))
        token = argmax(Array(scores)) - 1 # Tokens count from 0.
        tokens = Tensor(fill(token, 1, 1))
        token
    end
end

prompt, empty_past = load_weights("distilgpt2-inputs.pt")
generated = generate(load_model("distilgpt2.pt2"), prompt, empty_past, 30)
words = load_weights("distilgpt2-words.pt")
println(join(words[[vec(Array(prompt)); generated] .+ 1]))
