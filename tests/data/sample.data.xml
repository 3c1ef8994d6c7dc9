<?xml version="1.0" encoding="UTF-8" ?>
<corpus lang="en" source="sample">
<text id="d000">
<sentence id="d000.s000">
<wf lemma="the" pos="DET">The</wf>
<instance id="d000.s000.t000" lemma="fire_engine" pos="NOUN">fire engine</instance>
<instance id="d000.s000.t001" lemma="stop" pos="VERB">stopped</instance>
<wf lemma="." pos=".">.</wf>
</sentence>
<sentence id="d000.s001">
<wf lemma="it" pos="PRON">It</wf>
<wf lemma="be" pos="VERB">was</wf>
<wf lemma="on" pos="ADP">on</wf>
<wf lemma="the" pos="DET">the</wf>
<wf lemma="river" pos="NOUN">river</wf>
<instance id="d000.s001.t000" lemma="bank" pos="NOUN">bank</instance>
<wf lemma="." pos=".">.</wf>
</sentence>
</text>
<text id="d001">
<sentence id="d001.s000">
<wf lemma="Zoë" pos="NOUN">Zoë</wf>
<wf lemma="&amp;" pos="CONJ">&amp;</wf>
<wf lemma="I" pos="PRON">I</wf>
<wf lemma="rob" pos="VERB">robbed</wf>
<wf lemma="no" pos="DET">no</wf>
<instance id="d001.s000.t000" lemma="bank" pos="NOUN">banks</instance>
<wf lemma="." pos=".">.</wf>
</sentence>
</text>
</corpus>
