# Loading this model needs the hf_wsd package.
